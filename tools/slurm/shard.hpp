#pragma once

#include "matrix/race/run.hpp"

namespace flagrace::tools {

/// Whether each job builds the matrix for itself: a bundle cannot hold it, or could not check it.
bool is_built_on_nodes(const matrix::matrix_spec& spec);

/// What one job does on its node: checks and races the whole matrix, with its part of the budget.
/// `options` are those of the whole run, whose folder is `options.out`. A shard that had begun goes
/// on where it stopped, unless that was on another type of node.
void run_shard(matrix::matrix_spec spec, matrix::run_options options, int shard, progress& report);

}  // namespace flagrace::tools
