#pragma once

#include "results/data/explanation.hpp"

namespace flagrace::tools {

/// A compiler's remark on a scalar loop in plain words, with what to try. Empty for a remark that
/// we do not know.
results::loop_advice advice_for(const results::loop_listing& loop, bool has_strict_cost_model);

}  // namespace flagrace::tools
