#pragma once

// The host side of a kernel: compiled once, with strict arithmetic, and never loaded into a
// variant's process. It reads inputs, lays them out for the modules, and judges their output.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/settings.hpp"
#include "support/files.hpp"

namespace flagrace::kernels {

/// A step that `run_layers` times, as `layer/<name>`.
struct layer_info {
  std::string name;
  /// The operators fused into it, such as `Conv+Relu`.
  std::string holds;
  double flop = 0;
};

struct problem_info {
  /// `event`, `evaluation`: what times are divided by.
  std::string item_unit;
  /// The timer that `run` stands for, and that decides the race.
  std::string main_timer;
  /// Items in one pass over the input.
  std::uint64_t items = 1;
  /// Slices hold a multiple of this many items, where the kernel works on whole batches.
  std::uint64_t granule = 1;
  /// Mean work per item by unit (`flop`, `pair`, `row`), for throughput.
  std::map<std::string, double> work;
  /// Not empty if the layers are to be timed.
  std::vector<layer_info> layers;
  /// Whether fresh workers sample `load`, `session creation` and the other first-time phases.
  bool has_phases = false;
  /// Keys whose value the input decided, such as a model's fixed `batch`.
  std::map<std::string, std::string> resolved;
  /// Every file that was read, so that a bundle can carry them and a resumed run can tell a change.
  std::vector<fs::path> files;
};

/// Figures about one part of an output, such as a decay channel's efficiency and mass width.
struct finding {
  std::string subject;
  /// In the order to print them. Names carry their unit: `width_mev`.
  std::vector<std::pair<std::string, double>> figures;
  /// An optional histogram of `histogram_of`, with equal bins from `low` to `high`.
  std::string histogram_of;
  double low = 0;
  double high = 0;
  std::vector<std::uint32_t> counts;
};

struct judgement {
  bool is_right = true;
  /// False if the reference is empty or not finite, so that nothing could be compared.
  bool checked = true;
  /// Why the output is wrong or unchecked, in one line.
  std::string reason;
  /// The largest deviation from the reference, in the units of the `tolerance` key.
  std::optional<double> max_error;
  std::vector<finding> findings;
};

/// One workload's input, read and ready.
class problem {
 public:
  virtual ~problem() = default;
  virtual const problem_info& info() const = 0;
  /// What a module's `open` receives. Free of pointers: every worker maps it from a file.
  virtual std::string_view input() const = 0;
  /// Compares what a module's `output` wrote, which may be any garbage, with the reference.
  /// The reference is computed by the first call and kept.
  virtual judgement judge(std::string_view output) = 0;
  /// Writes an output into `folder`, in the kernel's documented format.
  virtual void dump(std::string_view output, const fs::path& folder) const = 0;
};

/// Hears what share of an input has been read, from 0 to 1. It may be empty, and may throw.
using on_progress = std::function<void(double share)>;

struct kernel {
  std::string name;
  std::vector<key> keys;
  /// Whether `--input PATH` means this kernel.
  bool (*claims)(const fs::path& input);
  /// Reads `input`, or makes the built-in one if the path is empty. Throws input_error.
  std::unique_ptr<problem> (*prepare)(const fs::path& input, const settings& values,
                                      const on_progress& report);
  /// A module's sources, relative to `kernels/`: for the CPU backends, and for `cuda`.
  strings sources;
  strings cuda_sources;
};

}  // namespace flagrace::kernels
