#pragma once

#include "results/decide/decided.hpp"

namespace flagrace::results {

std::string print_html(const decided_summary& results);

}  // namespace flagrace::results
