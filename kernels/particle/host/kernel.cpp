#include "kernels/particle/host/kernel.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

#include "kernels/particle/host/channels.hpp"
#include "kernels/particle/host/gzip.hpp"
#include "kernels/particle/host/inputs.hpp"
#include "kernels/particle/host/judge.hpp"
#include "support/error.hpp"

namespace flagrace::particle {
namespace {

/// Beyond these the reference would take many minutes, or its candidates gigabytes.
constexpr double most_displaced_pairs = 2e8;
constexpr double most_primary_pairs = 1e7;

enum class file_kind { unknown, hepmc, track_csv };

/// By content and, for a file too broken for that, by name.
file_kind kind_of(const fs::path& path) {
  const std::string start = gzip_reader::start_of(path, 1 << 14);
  if (starts_like_track_csv(start)) return file_kind::track_csv;
  if (starts_like_hepmc(start)) return file_kind::hepmc;
  std::string extension = lower(path.extension().string());
  if (extension == ".gz") extension = lower(path.stem().extension().string());
  if (extension.starts_with(".hepmc")) return file_kind::hepmc;
  return extension == ".csv" || extension == ".tsv" ? file_kind::track_csv : file_kind::unknown;
}

sample read_events(const fs::path& input, const kernels::settings& values,
                   const kernels::on_progress& report) {
  const auto whole = [&](const char* key) {
    return static_cast<std::uint64_t>(values.integer(key));
  };
  input_options options = {search_for(values), whole("events"), whole("seed"), report};
  if (input.empty()) return generate_events(options, whole("multiplicity"));
  if (!values.is_set("events")) options.events = std::numeric_limits<std::uint64_t>::max();
  std::error_code ignored;
  if (fs::is_fifo(input, ignored)) {
    throw input_error(input.string() + ": is a pipe", "save the events in a file first");
  }
  return kind_of(input) == file_kind::hepmc ? read_hepmc(input, options)
                                            : read_track_csv(input, options);
}

class problem final : public kernels::problem {
 public:
  problem(const fs::path& input, const kernels::settings& values,
          const kernels::on_progress& report)
      : events_(read_events(input, values, report)),
        finder_(events_.view()),
        tolerance_(values.real("tolerance")) {
    const reference::pair_counts pairs = finder_.count_pairs();
    if (pairs.displaced > most_displaced_pairs || pairs.primary > most_primary_pairs) {
      throw input_error(
          fmt::format(
              "{}: {:.3g} displaced and {:.3g} primary pairs; the limits are {:.0e} and {:.0e}",
              events_.source(), pairs.displaced, pairs.primary, most_displaced_pairs,
              most_primary_pairs),
          "use fewer events, with --set events=N, or leave phi out of the channels");
    }
    info_.item_unit = "event";
    info_.main_timer = "ReconstructParticles";
    info_.items = events_.events();
    if (values.is_set("batch")) info_.granule = events_.view().header->batch_events;
    info_.work["pair"] = (pairs.displaced + pairs.primary) / static_cast<double>(info_.items);
    if (!input.empty()) {
      info_.resolved["events"] = std::to_string(info_.items);
      info_.files = {input};
    }
  }

  const kernels::problem_info& info() const override { return info_; }
  std::string_view input() const override { return events_.bytes(); }

  kernels::judgement judge(std::string_view bytes) override {
    if (!expected_) expected_ = finder_.find_all();
    const parsed_output output = parse_output(bytes, finder_);
    kernels::judgement result = compare(output, *expected_, finder_, events_, tolerance_);
    const std::vector<kernels::finding> physics = findings_of(output.candidates, events_);
    result.findings.insert(result.findings.begin(), physics.begin(), physics.end());
    return result;
  }

  void dump(std::string_view bytes, const fs::path& folder) const override {
    write_file(folder / "candidates.csv",
               candidates_csv(parse_output(bytes, finder_).candidates, events_));
  }

 private:
  sample events_;
  reference::finder finder_;
  double tolerance_;
  kernels::problem_info info_;
  std::optional<std::vector<candidate>> expected_;
};

}  // namespace

kernels::kernel make_kernel() {
  return {.name = "particle",
          .keys = keys(),
          .claims =
              [](const fs::path& input) {
                std::error_code ignored;
                return !fs::is_fifo(input, ignored) && kind_of(input) != file_kind::unknown;
              },
          .prepare = [](const fs::path& input, const kernels::settings& values,
                        const kernels::on_progress& report) -> std::unique_ptr<kernels::problem> {
            return std::make_unique<problem>(input, values, report);
          },
          .sources = {"particle/cpu/module.cpp"},
          .cuda_sources = {"particle/cuda/module.cu"}};
}

}  // namespace flagrace::particle
