#include "tools/search/space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::tools {
namespace {

constexpr std::size_t most_own_flags = 200;

/// Flags that leave every result as IEEE arithmetic gives it.
std::vector<strings> curated_axes(const space_options& options) {
  std::vector<strings> axes = {{"-fno-math-errno"}};
  if (options.is_clang) {
    axes.insert(axes.end(), {{"-fno-unroll-loops", "-mllvm -force-vector-interleave=8"},
                             {"-fno-vectorize", "-fno-slp-vectorize"},
                             {"-mllvm -inline-threshold=1000"}});
  } else {
    axes.insert(axes.end(), {{"-funroll-loops"},
                             {"-fvect-cost-model=unlimited", "-fno-tree-vectorize",
                              "-fvect-cost-model=dynamic"},
                             {"-finline-limit=2000"},
                             {"-fno-trapping-math"}});
  }
  if (options.isa == "x86-64-v3")
    axes.push_back({"-mprefer-vector-width=128", "-mprefer-vector-width=256"});
  if (options.isa == "x86-64-v4")
    axes.push_back({"-mprefer-vector-width=512", "-mprefer-vector-width=256"});
  axes.push_back({"-flto"});
  return axes;
}

}  // namespace

flag_space::flag_space(std::vector<strings> axes, flag_point start)
    : axes_(std::move(axes)), start_(std::move(start)) {
  start_.resize(axes_.size());
}

std::string flag_space::flags(const flag_point& point) const {
  strings chosen;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) chosen.push_back(choice(point, axis));
  std::erase(chosen, "");
  return join(chosen, " ");
}

std::vector<flag_point> flag_space::neighbours(const flag_point& point) const {
  std::size_t longest = 0;
  for (const strings& axis : axes_) longest = std::max(longest, axis.size());
  std::vector<flag_point> all;
  for (std::size_t step = 1; step < longest; ++step) {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (step >= axes_[axis].size()) continue;
      all.emplace_back(point)[axis] = (point[axis] + step) % axes_[axis].size();
    }
  }
  return all;
}

std::vector<flag_point> flag_space::simplifications(const flag_point& point) const {
  std::vector<flag_point> all;
  // The level and the instruction set are the last to go.
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    // Only instruction sets are ordered: a lower one is plainer too.
    const std::size_t plainer = axis == 1 ? point[axis] : std::min<std::size_t>(point[axis], 1);
    for (std::size_t to = 0; to < plainer; ++to) all.emplace_back(point)[axis] = to;
  }
  return all;
}

flag_space make_space(const space_options& options) {
  strings sets = {""};
  for (int level = 2; level <= 4 && fmt::format("x86-64-v{}", level) <= options.isa; ++level) {
    sets.push_back(fmt::format("-march=x86-64-v{}", level));
  }
  sets.emplace_back("-march=native");
  std::vector<strings> axes = {{"-O2", "-O3", "-Os"}, sets};

  std::vector<strings> extras = options.own.empty() ? curated_axes(options) : options.own;
  if (options.unsafe_math) {
    extras.insert(extras.begin(),
                  {"-ffast-math", "-fassociative-math -fno-signed-zeros -fno-trapping-math",
                   "-ffinite-math-only", "-freciprocal-math"});
  }
  for (strings& axis : extras) {
    std::erase(axis, "");
    axis.insert(axis.begin(), "");
    axes.push_back(std::move(axis));
  }
  // Most flags show their worth only once the vectoriser is on and has instructions to use.
  return {std::move(axes), {1, sets.size() - 1}};
}

void read_search_table(const matrix::node& table, space_options& options) {
  table.allow_only({"flags", "unsafe_math"});
  options.unsafe_math = options.unsafe_math || table.flag("unsafe_math");
  const matrix::node* flags = table.find("flags");
  if (flags == nullptr || !options.own.empty()) return;
  std::size_t count = 0;
  for (const matrix::node& entry :
       flags->type == matrix::node::kind::list ? flags->children : std::vector{*flags}) {
    strings& axis = options.own.emplace_back();
    for (const std::string& text : entry.texts())
      axis.push_back(quote_words(split_words(text, entry.place)));
    count += axis.size();
  }
  if (count > most_own_flags) {
    flags->refuse(fmt::format("more than the limit of {} flags to search", most_own_flags),
                  "list fewer");
  }
}

}  // namespace flagrace::tools
