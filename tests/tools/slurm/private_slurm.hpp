#pragma once

#include <list>
#include <string>

#include "support/system/process.hpp"

namespace flagrace::testing {

/// A real Slurm of one node, with the partitions `short` and `long` and no accounting. It listens
/// on loopback only, has ports, files and a munge key of its own, and ends with this object.
class private_slurm {
 public:
  /// Why there can be none on this machine; empty if there can.
  static std::string obstacle();

  private_slurm();
  private_slurm(const private_slurm&) = delete;
  private_slurm& operator=(const private_slurm&) = delete;
  ~private_slurm();

  /// Points a program at this cluster.
  program client(program what) const;
  /// What a command such as squeue prints.
  std::string ask(const strings& arguments) const;

 private:
  void start(const strings& arguments);

  scratch_folder folder_;
  std::list<child_process> daemons_;
};

}  // namespace flagrace::testing
