#pragma once

// From a variant to the flags that build it again, anywhere.

#include "results/summary/summary.hpp"

namespace flagrace::results {

/// The stored one; or, for a run without any, as much as its flags and compile lines tell.
handover handover_of(const variant_info& variant, const summary& results);

/// How a compiler is to name what it counts, so that the profile holds in another build folder and
/// another checkout. GCC's files go into `stems_folder` of the profile, named after the objects'
/// stems. Given a `build_folder`, they are named after the objects' paths within that.
strings flags_to_name_counts(bool is_clang, const std::string& build_folder);
inline constexpr const char* stems_folder = "gcc";

/// Each includes those. `profile` is a folder.
strings flags_to_train(bool is_clang, const std::string& profile, const std::string& build_folder);
strings flags_to_use(bool is_clang, const std::string& profile, const std::string& build_folder);

/// `flags` without those that only a compiler reads. Clang 14 refuses to see `-mllvm` options
/// twice.
strings flags_for_linking(const strings& flags);

}  // namespace flagrace::results
