#pragma once

#include <optional>
#include <vector>

#include "support/files.hpp"

namespace flagrace {

struct cpu_place {
  int cpu = 0;
  /// The first CPU of the same core.
  int core = 0;
};

/// Those of `cpus` that are of the fastest kind, on a machine that mixes kinds of core.
std::vector<cpu_place> fastest_kind(const std::vector<int>& cpus);

/// Those of `cpus` that are on the NUMA node of a PCI device; all of them if none is. `root` holds
/// `sys`.
std::vector<int> nearest_to(const std::string& pci_address, std::vector<int> cpus,
                            const fs::path& root = "/");

/// The CPU that a run's workers are pinned to: an allowed one, of the fastest kind, the least
/// busy, and one whose core no other flagrace on this machine has claimed, if there is one.
class timing_cpu {
 public:
  /// With the address of a GPU, it is one beside that card.
  explicit timing_cpu(const std::string& pci_address = {});

  int number() const { return number_; }
  /// Whether every suitable core was taken, so that another run is timing on this one too.
  bool is_shared() const { return !claim_; }

  /// Measures the core's float32 FMA peak, in a few hundredths of a second. Only on x86-64.
  std::optional<double> measure_peak_gflops() const;

 private:
  int number_ = 0;
  unique_fd claim_;
};

}  // namespace flagrace
