#pragma once

#include <string_view>
#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/model/host/data_sets.hpp"
#include "kernels/model/host/reference.hpp"

namespace flagrace::kernels::model {

/// One evaluation that a variant's output holds.
struct trial {
  data_set data;
  network net;
  /// Computed when it is first needed.
  std::vector<reference_output> reference;
  std::size_t near_ties = 0;
  /// Other results that are as right: rounded after each operation, and with some near-ties
  /// swapped. Computed only if an output is off.
  std::vector<std::vector<reference_output>> alternatives;
};

/// Refuses a data set whose expected outputs have other shapes than the model gives.
void check_expected_shapes(const trial& each);

/// The bytes that a trial's outputs take in a variant's output.
std::size_t output_bytes(const trial& each);

/// Compares `output` with the reference, and with the expected outputs where there are any.
judgement judge_trials(std::vector<trial>& trials, const graph& model, std::string_view output,
                       double tolerance);

}  // namespace flagrace::kernels::model
