#pragma once

#include <string>

#include "results/data/run_info.hpp"
#include "support/system/file_lock.hpp"

namespace flagrace::matrix {

results::machine_info describe_machine();

/// The time now, in ISO 8601 and UTC.
std::string timestamp();

/// Creates `<parent>/<time>-<name>`, with a number after it if that is taken.
fs::path create_dated_folder(const fs::path& parent, const std::string& name);

/// Throws input_error unless a run may write to `folder`: it is missing or empty, or it holds a
/// run that is to be resumed.
void require_usable_folder(const fs::path& folder, bool resume);

/// Creates the folder if need be, and locks it. Throws input_error if another run holds it.
file_lock claim_folder(const fs::path& folder, bool resume);

}  // namespace flagrace::matrix
