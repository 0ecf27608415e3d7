#pragma once

#include <optional>

#include "results/data/measurements.hpp"
#include "support/files.hpp"

namespace flagrace::results {

/// Reads a result file with the importer that knows its content. Nothing if none does.
/// Throws input_error if it is empty, damaged or too new.
std::optional<measurements> import_file(const fs::path& file);

}  // namespace flagrace::results
