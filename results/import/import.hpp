#pragma once

// Results from anywhere, pooled. docs/reference.md says how each kind of file is read.

#include "results/data/measurements.hpp"
#include "support/text.hpp"

namespace flagrace::results {

/// Pools run folders, folders of result files, result files and `LABEL=FILE`, each detected by its
/// content. Another tool's file is a variant, named by its label or its stem.
/// Throws input_error, naming the file, if one cannot be read or holds no results.
/// `outputs` are the files that the caller will write: one that is also an input is refused.
measurements load_results(const strings& paths, const strings& outputs = {});

}  // namespace flagrace::results
