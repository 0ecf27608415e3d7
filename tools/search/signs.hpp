#pragma once

#include "tools/profile/hot_spots.hpp"
#include "tools/search/proposals.hpp"

namespace flagrace::tools {

/// Each workload's profile counts the same. The signs are `function NAME`, `remark TEXT`,
/// `in a few functions`, `spread over functions`, `scalar arithmetic` and `packed arithmetic`.
profile_signs signs_in(const std::vector<hot_spots>& profiles);

}  // namespace flagrace::tools
