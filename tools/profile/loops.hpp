#pragma once

#include "results/data/explanation.hpp"
#include "tools/profile/remarks.hpp"
#include "tools/profile/symbols.hpp"

namespace flagrace::tools {

/// The loops of the source that have a fiftieth of the samples or more, the hottest first. A loop
/// may have been compiled several times over, and its listing is that of its hottest copy.
std::vector<results::loop_listing> find_hot_loops(const recorded_stacks& recorded,
                                                  const symbolizer& symbols,
                                                  const compiler_remarks& remarks);

}  // namespace flagrace::tools
