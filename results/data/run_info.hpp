#pragma once

// What run.json holds: everything about a run that is not a measurement.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/data/explanation.hpp"

namespace flagrace::results {

inline constexpr int format_version = 1;

enum class metric { real, cpu, gpu };

struct machine_info {
  /// What rows call it: the host's name, or for a cluster the node type.
  std::string name;
  std::string cpu;
  /// The highest level that it runs, such as `x86-64-v3`.
  std::string isa;
  std::string system;
  int cores = 0;
  /// One core's float32 FMA peak, where it was measured.
  std::optional<double> peak_gflops;
  /// Anything else worth showing: `governor`, `gpu`, `driver`, `toolkit`, `hosts`.
  text_map details;
};

/// What a build outside flagrace needs to give a variant's code.
struct handover {
  /// Each is a bare name if PATH finds it, and empty if it is not installed.
  std::string cxx;
  std::string cc;
  std::string ar;
  std::string ranlib;
  bool is_clang = false;
  /// The common flags, the variant's own, and what its backend adds. None is for a profile.
  strings cxx_flags;
  strings c_flags;
  strings link_flags;
  /// These go after the objects.
  strings libraries;
  /// Whether CMake's build type gave -DNDEBUG, before the project's own options.
  bool has_ndebug = false;
  bool needs_lane_headers = false;
  strings configure_args;
  /// The folder of its profile: stored relative to the run folder, and loaded as a whole path.
  /// Empty if it has none that another build could use.
  std::string profile;
  /// Whether GCC names the profile's files after the objects' paths, and not after their stems.
  bool is_profile_by_path = false;
  /// The shell lines that built and trained it, where the matrix has any.
  std::string build_line;
  std::string run_line;
};

inline constexpr const char* emulation_reason =
    "it ran under qemu, whose times say nothing about a real CPU";

struct variant_info {
  std::string name;
  /// Each is empty where it does not apply. `flags` is quoted as for a shell.
  std::string backend;
  std::string compiler;
  std::string flags;
  std::string cuda_flags;
  std::string revision;
  bool pgo = false;
  /// A ready-made library, such as ONNX Runtime: raced, but not a way to build the user's code.
  bool is_peer = false;
  /// What the compiler says that its compile lines target: a level such as `x86-64-v3`, or empty.
  std::string isa;
  /// Whether the flags follow the building machine, as `-march=native` does.
  bool is_native = false;
  /// Whether the flags allow results that IEEE arithmetic would not give.
  bool is_fast_math = false;
  /// What the variant's `[[backend]]` entry adds to a build.
  strings defines;
  strings configure_args;
  text_map env;
  /// The first release did not store this, and took every backend called `cuda` for a GPU.
  std::optional<bool> gpu;
  /// The CPU features that it may use beyond its level, such as `SSE4A` or `sve`. The first
  /// release did not store these, and judged a variant by its own flags alone.
  std::optional<strings> extensions;
  /// The project's own flags that bear on instructions or floating point.
  strings project_flags;
  /// The hash that `revision` stood for.
  std::string commit;
  std::optional<results::handover> handover;
  std::vector<results::file_flags> file_flags;
  /// `float` or `double`; empty if that is no axis.
  std::string precision;
  /// Whether it is for another architecture than the machine's, and so is checked but never timed.
  bool is_emulated = false;

  bool is_gpu() const { return gpu.value_or(backend == "cuda"); }
  /// What its name has in common with its twins at other revisions.
  std::string twin_name() const {
    const std::string suffix = " @" + revision;
    return name.substr(0, name.size() - (name.ends_with(suffix) ? suffix.size() : 0));
  }
};

struct layer_info {
  std::string name;
  std::string holds;
  double flop = 0;
};

struct workload_info {
  std::string name;
  /// `particle`, `model`, or the kind of the user's code. Build records name it as their `module`.
  std::string kernel;
  std::string input;
  text_map params;
  std::string item_unit;
  /// The timer that decides, unless the run names another.
  std::string main_timer;
  /// Items in one pass over the input; 0 where there is no such thing.
  std::uint64_t items = 0;
  /// Mean work per item by unit (`flop`, `pair`, `row`), for throughput.
  std::map<std::string, double> work;
  std::vector<layer_info> layers;
  std::optional<double> frame_budget_ns;
  /// Threaded and manual-time benchmarks are ranked by real time, whatever the run's metric.
  bool is_real_time_only = false;
  /// The timers that are rates, with their units. A rate in MB/s is kept as the time for one MB.
  text_map rate_units;

  /// What one of that timer's times is for.
  std::string item_unit_of(const std::string& timer) const {
    const auto rate = rate_units.find(timer);
    return rate == rate_units.end() ? item_unit : rate->second.substr(0, rate->second.rfind('/'));
  }
  bool is_model() const { return kernel == "model"; }
};

/// How verdicts are reached. Stored, so that `collate` reaches the same ones.
struct verdict_rules {
  std::string baseline;
  double margin = 0.01;
  metric decided_by = metric::real;
  /// Empty: each workload's main timer.
  std::string timer;
  /// Above 1, the layout and not the block is the unit of replication.
  int layouts = 1;
  /// The gate: by what share a revision may be slower than the first.
  std::optional<double> fail_if_slower;
  bool fail_if_unsure = false;
};

/// A point on a search's curve: the fastest variant after so long, by the screenings.
struct search_step {
  double seconds = 0;
  std::string variant;
  /// Over the baseline.
  double speedup = 1;
};

/// What a screening showed when a flag, or several, was left out of the fastest variant.
struct flag_worth {
  std::string flags;
  /// What took its place, such as `-O2` for `-O3`.
  std::string instead;
  bool is_kept = false;
  bool is_tested = false;
  /// The speed without it, where that was timed.
  std::optional<double> speedup;
  std::optional<double> low;
  std::optional<double> high;
  /// Why there is no figure.
  std::string reason;
};

/// How `flagrace search` came to the variants of its last race.
struct search_info {
  /// The variant that it found.
  std::string variant;
  std::vector<search_step> steps;
  std::vector<flag_worth> flags;
  /// How many variants it built, and how many of those had code that it had not yet timed.
  int built = 0;
  int timed = 0;
  double seconds = 0;
  /// Why, by variant.
  text_map rejected;
  strings notes;
};

struct run_info {
  std::string flagrace_version;
  /// The matrix's name.
  std::string name;
  /// ISO 8601, UTC.
  std::string started;
  strings command_line;
  std::string working_directory;
  /// The matrix with every override applied, as the text of a matrix file.
  std::string matrix;
  /// Where its relative paths start, and where its builds were kept.
  std::string matrix_folder;
  std::string cache_folder;
  /// The flags that come first on every compile line, quoted as for a shell.
  std::string common_flags;
  std::uint64_t seed = 0;
  double budget_seconds = 0;
  verdict_rules rules;
  text_map meta;
  std::vector<machine_info> machines;
  /// Versions, by the compiler's or library's name.
  text_map compilers;
  text_map libraries;
  std::vector<variant_info> variants;
  std::vector<workload_info> workloads;
  /// Hashes of what must not change before `--resume`, by what to call it: `flags`, `input`.
  text_map fingerprints;
  std::optional<search_info> search;
  std::optional<results::explanation> explanation;
};

}  // namespace flagrace::results
