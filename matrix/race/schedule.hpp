#pragma once

#include "matrix/race/workload_race.hpp"

namespace flagrace::matrix {

/// Races every workload until it is decided or the budget is spent, giving each block to the open
/// one that has had the least time, and then confirms each gain. The minimum number of blocks is
/// taken even past the budget, with a note.
void race_workloads(race_context& context, const std::vector<workload>& workloads,
                    double budget_seconds);

}  // namespace flagrace::matrix
