#pragma once

#include "results/decide/choose.hpp"

namespace flagrace::results {

std::string print_html(const decided_summary& results);

}  // namespace flagrace::results
