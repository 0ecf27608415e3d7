#include "results/data/profiles.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace flagrace::results {

void load_profiles(const fs::path& run_folder, measurements& into) {
  constexpr std::size_t largest_bytes = std::size_t{64} << 20;
  const fs::path folder = run_folder / "profiles";
  if (!fs::is_regular_file(folder / "index.json")) return;
  const auto note_unreadable = [&](const fs::path& name) {
    into.notes.push_back({.text = "profiles/" + name.string() + " cannot be read."});
  };
  try {
    for (const auto& entry :
         nlohmann::json::parse(decode_text(read_file(folder / "index.json", largest_bytes)))) {
      // Only the name counts, so that an index cannot draw other files into a report.
      const fs::path name = fs::path(entry.value("folded", "")).filename();
      try {
        into.profiles.push_back({entry.value("workload", ""), entry.value("variant", ""),
                                 entry.value("event", ""),
                                 decode_text(read_file(folder / name, largest_bytes))});
        if (!entry.contains("loops")) continue;
        for (const auto& loop : entry["loops"]) {
          into.profiles.back().loops.push_back(
              {loop.value("place", ""), loop.value("share", 0.0), loop.value("text", "")});
        }
      } catch (const input_error&) {
        note_unreadable(name);
      }
    }
  } catch (const nlohmann::json::exception&) {
    note_unreadable("index.json");
  }
}

}  // namespace flagrace::results
