#include "tools/search/journal.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace flagrace::tools {
namespace {

using nlohmann::json;

void write_json(const fs::path& file, const json& content) {
  write_file(file, content.dump(1, ' ', false, json::error_handler_t::replace) + '\n');
}

template <class Value>
std::optional<Value> read_json(const fs::path& file,
                               const std::function<Value(const json&)>& read) {
  if (!fs::exists(file)) return std::nullopt;
  try {
    return read(json::parse(read_file(file)));
  } catch (const json::exception& problem) {
    throw input_error(fmt::format("{}: {}", file.string(), problem.what()),
                      "remove it, and the search goes on from there");
  }
}

}  // namespace

void store_round(const fs::path& file, const stored_round& round) {
  json variants = json::array();
  for (std::size_t i = 0; i < round.builds.size(); ++i) {
    const candidate_result& it = round.result.of[i];
    json& entry = variants.emplace_back(json{{"name", round.builds[i].name},
                                             {"code", round.builds[i].code},
                                             {"build_seconds", round.builds[i].seconds},
                                             {"seconds", it.seconds},
                                             {"fault", it.fault},
                                             {"wrong", it.is_wrong},
                                             {"right", it.is_right},
                                             {"same_code", it.is_same_code}});
    if (it.gain) entry["speedup"] = it.gain->value;
    if (it.gain && it.gain->low && it.gain->high)
      entry["interval"] = {*it.gain->low, *it.gain->high};
  }
  write_json(file, {{"variants", variants},
                    {"spent_seconds", round.result.spent_seconds},
                    {"left_seconds", round.result.left_seconds},
                    {"block_seconds", round.block_seconds},
                    {"trial_seconds", round.trial_seconds},
                    {"check_seconds", round.check_seconds}});
}

std::optional<stored_round> read_round(const fs::path& file) {
  return read_json<stored_round>(file, [](const json& stored) {
    stored_round round{.result = {{}, stored.at("spent_seconds"), stored.at("left_seconds")},
                       .block_seconds = stored.at("block_seconds"),
                       .trial_seconds = stored.at("trial_seconds"),
                       .check_seconds = stored.at("check_seconds")};
    for (const json& entry : stored.at("variants")) {
      round.builds.push_back({entry.at("name"), entry.at("code"), entry.at("build_seconds")});
      candidate_result& it = round.result.of.emplace_back(
          candidate_result{std::nullopt, entry.at("fault"), entry.at("wrong"), entry.at("right"),
                           entry.at("same_code"), entry.at("seconds")});
      if (!entry.contains("speedup")) continue;
      results::ratio& gain = it.gain.emplace(results::ratio{entry.at("speedup")});
      if (!entry.contains("interval")) continue;
      gain.low = entry.at("interval").at(0).get<double>();
      gain.high = entry.at("interval").at(1).get<double>();
    }
    return round;
  });
}

void store_signs(const fs::path& file, const profile_signs& signs) { write_json(file, signs); }

std::optional<profile_signs> read_signs(const fs::path& file) {
  return read_json<profile_signs>(file, [](const json& it) { return it.get<profile_signs>(); });
}

}  // namespace flagrace::tools
