#include "kernels/model/host/kernel.hpp"
#include "kernels/particle/host/kernel.hpp"
#include "matrix/spec/workloads.hpp"

namespace flagrace::matrix {

const std::vector<kernels::kernel>& built_in_kernels() {
  static const std::vector all = {particle::make_kernel(), kernels::model::make_kernel()};
  return all;
}

}  // namespace flagrace::matrix
