#include "matrix/subjects/common/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {

name_selection::name_selection(std::string filter, strings globs)
    : filter_(std::move(filter)), globs_(std::move(globs)) {
  const std::string pattern =
      filter_.empty() || filter_ == "all" ? "^" : filter_.substr(filter_.starts_with('-') ? 1 : 0);
  if (const std::string excess = excess_of_regex(pattern, 100'000); !excess.empty())
    throw input_error("--filter: " + excess, "simplify it");
  if (const int problem = ::regcomp(&pattern_, pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
    char message[200];
    ::regerror(problem, &pattern_, message, sizeof message);
    throw input_error(fmt::format("--filter: \"{}\": {}", filter_, message),
                      "give a regular expression, or a name or glob with --workload");
  }
}

bool name_selection::has(const std::string& name) const {
  const bool matches = ::regexec(&pattern_, name.c_str(), 0, nullptr, 0) == 0;
  return matches != filter_.starts_with('-') && (globs_.empty() || matches_any(globs_, name));
}

void name_selection::require_some(const std::vector<workload>& workloads) const {
  strings names;
  for (const workload& work : workloads) names.push_back(work.info.name);
  require_matches(globs_, names, "--workload");
  const auto count = static_cast<std::size_t>(std::count_if(
      names.begin(), names.end(), [&](const std::string& name) { return has(name); }));
  if (count == 0) {
    throw input_error(fmt::format("--filter: \"{}\" leaves nothing to race", filter_),
                      suggest(filter_, names));
  }
  if (count > most_workloads) {
    throw input_error(
        fmt::format("{} benchmarks are more than the limit of {}", count, most_workloads),
        "select some with --filter");
  }
}

std::string name_selection::identity() const { return quote_words({filter_, quote_words(globs_)}); }

std::string distinct_name(const std::string& name, std::set<std::string>& taken) {
  std::string distinct = name;
  for (int number = 2; !taken.insert(distinct).second; ++number) {
    distinct = fmt::format("{} #{}", name, number);
  }
  return distinct;
}

}  // namespace flagrace::matrix
