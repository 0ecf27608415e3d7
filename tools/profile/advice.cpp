#include "tools/profile/advice.hpp"

#include <algorithm>

namespace flagrace::tools {
namespace {

struct remark_rule {
  /// Parts of GCC's and Clang's remarks.
  strings signs;
  results::loop_advice advice;
};

const remark_rule sets_errno = {
    {"control flow", "clobbers memory", "function calls", "call instruction", "library call"},
    {"sqrt must set errno for a negative argument, which takes a branch and a call",
     "-fno-math-errno"}};

/// GCC tries several vector sizes, and reports why the last and smallest failed. That hides the
/// cost model, which has turned down the others.
const remark_rule strict_cost_model = {
    {"no vectype", "unsupported data-type", "not supported", "not profitable", "cost", "alias",
     "peel", "epilogue"},
    {"at -O2, GCC leaves out any loop that needs an overlap check or a scalar remainder",
     "-fvect-cost-model=dynamic"}};

/// GCC says this of some loops that have no branch left.
const remark_rule has_branch = {
    {"control flow", "switch statement"},
    {"it has a branch that the compiler may not turn into a selection", "-fno-trapping-math",
     "compute both sides, and choose between them with `?:`"}};

const remark_rule remark_rules[] = {
    {{"reorder floating-point", "unsafe fp math", "unsupported use in stmt",
      "identified as reduction"},
     {"each pass needs the result of the one before, as a sum that must keep its order does",
      "-fassociative-math -fno-signed-zeros -fno-trapping-math",
      "keep several partial sums, or mark a sum with `#pragma omp simd reduction`"}},
    {{"alias", "dependen", "array bounds", "reorder memory"},
     {"a store may change what a later pass reads", "",
      "if the arrays never overlap, declare their pointers `__restrict`"}},
    {{"clobbers memory", "function calls", "call instruction", "library call"},
     {"it calls a function that was not inlined and has no vector form", "-flto",
      "make the function inline, or move the call out of the loop"}},
    {{"number of iterations", "number of loop iterations", "multiple exits"},
     {"the number of passes is not known when it starts", "",
      "copy the bound to a local variable, and take out any `break`"}},
    {{"access pattern", "data ref", "gather", "scatter", "interleav", "strided"},
     {"its elements are not side by side in memory", "",
      "keep each field in an array of its own, and let the inner loop walk along it"}},
    {{"nested loops", "inner-loop"},
     {"it holds other loops, and only the innermost are vectorised"}},
    {{"not profitable", "not beneficial", "cost model"},
     {"the compiler expects no gain from the instructions that it may use", "-march=native"}},
    {{"no vectype", "unsupported data-type", "not supported"},
     {"the compiler found no vector instruction for one of its operations", "-march=native"}},
};

}  // namespace

results::loop_advice advice_for(const results::loop_listing& loop, bool has_strict_cost_model) {
  const auto applies = [&](const remark_rule& rule) {
    return std::ranges::any_of(
        rule.signs, [&](const std::string& sign) { return contains(loop.remark, sign); });
  };
  const bool takes_roots = std::ranges::any_of(
      loop.code, [](const results::listing_line& line) { return contains(line.text, "sqrt"); });
  if (takes_roots && applies(sets_errno)) return sets_errno.advice;
  const auto jumps = std::ranges::count_if(loop.code, [](const results::listing_line& line) {
    return starts_with_any(line.text, "j b. cb tb");
  });
  if (jumps > 1 && applies(has_branch)) return has_branch.advice;
  if (has_strict_cost_model && applies(strict_cost_model)) return strict_cost_model.advice;
  const auto* rule = std::ranges::find_if(remark_rules, applies);
  return rule != std::end(remark_rules) ? rule->advice : results::loop_advice();
}

}  // namespace flagrace::tools
