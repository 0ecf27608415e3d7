#include "support/words.hpp"
#include "tests/matrix/subjects/source/user_files.hpp"

namespace flagrace::testing {
namespace {

using results::status;

const std::string array_start = R"code(
#include <flagrace/kernel.hpp>
using namespace flagrace::lanes;
using std::span;
)code";

TEST(array_kernel, is_checked_for_sums_lengths_and_the_ends_of_its_arrays) {
  user_files user({{"k.hpp", array_start + R"code(
struct ten {
  static void input(flagrace::arrays& arrays) {
    arrays.input("x", 10, [](int i) { return i + 1; });
    arrays.output("y", 10);
  }
};
struct adds_up : ten {
  static void compute(span<const int> x, span<double> y) {
    for (int i = 0; i < 10; i += width) scatter_add(y.data(), load(&x[i], 10 - i) & 1, 1, first_lanes(10 - i));
  }
};
struct overshoots : ten {
  static void compute(span<const float> x, span<float> y) {
    for (int i = 0; i < 10; i += width) store(&y[i], load(&x[i], 10 - i));
  }
};
struct reads_too_far : ten {
  static void compute(span<const float> x, span<float> y) {
    y[0] = 0;
    for (int i = 0; i < 10; i += width) y[0] += count(load(&x[i]) < 3);
  }
};
struct forgets_the_tail : ten {
  static void compute(span<const float> x, span<float>& y) {
    int kept = 0;
    for (int i = 0; i + width <= 10; i += width) kept += compress_store(&y[kept], &x[i], load(&x[i]) > 2);
    y = y.first(kept);
  }
};
struct needs_lanes : adds_up {
  static constexpr const char* skip_reason = width == 1 ? "it needs several lanes" : nullptr;
};
struct long_sum {
  static void input(flagrace::arrays& arrays) {
    arrays.input("x", std::vector<double>(40000, 0.1));
    arrays.input("times", 2);
    arrays.scratch("unused", 3);
    arrays.output("total");
    arrays.items(20000, "pair");
  }
  static void compute(span<const float> x, int times, span<int> unused, float& total) {
    floats sum = 0;
    for (std::size_t i = 0; i < x.size(); i += width) sum += load(&x[i]);
    unused[0] = width;
    total = reduce_sum(sum) * times;
  }
};
struct long_bin : long_sum {
  static void compute(span<const float> x, int, span<int>, span<float> total) {
    for (std::size_t i = 0; i < x.size(); i += width) scatter_add(total.data(), 0, load(&x[i]));
  }
};
FLAGRACE_KERNEL(long_bin);
FLAGRACE_KERNEL(adds_up); FLAGRACE_KERNEL(overshoots); FLAGRACE_KERNEL(reads_too_far);
FLAGRACE_KERNEL(forgets_the_tail); FLAGRACE_KERNEL(needs_lanes); FLAGRACE_KERNEL(long_sum);
)code"}});
  const strings matrix = {"k.hpp",     "--backend", "scalar",  "--backend", "stdsimd",
                          "--backend", "cuda",      "--flags", "-O2"};
  const auto tables = user.race(matrix);
  const auto wide = [&](const char* workload) {
    return row_of(tables, "stdsimd g++ -O2", workload);
  };
  EXPECT_TRUE(wide("adds_up").checked && wide("adds_up").real_ns) << wide("adds_up").reason;
  EXPECT_EQ(wide("overshoots").outcome, status::failed);
  EXPECT_TRUE(has(wide("overshoots").reason, "wrote past the end of `y`"));
  EXPECT_TRUE(has(wide("reads_too_far").reason, "read past the end of `x`"));
  EXPECT_EQ(wide("forgets_the_tail").reason, "y has 6 values, not 8");
  EXPECT_EQ(wide("needs_lanes").outcome, status::ok);
  const results::row narrow = row_of(tables, "scalar g++ -O2", "needs_lanes");
  EXPECT_EQ(narrow.outcome, status::skipped);
  EXPECT_EQ(narrow.reason, "it needs several lanes");
  EXPECT_TRUE(has(row_of(tables, "cuda g++ -O2", "adds_up").reason, "has its own loop"));

  // Four partial sums lose fewer digits than the reference's one.
  EXPECT_EQ(wide("long_sum").outcome, status::ok) << wide("long_sum").reason;
  EXPECT_GT(wide("long_sum").max_error, 1e-4);
  EXPECT_TRUE(has(wide("long_sum").caveat, "passes by the precise result"));
  // The sum of 40,000 tenths in float is 4001.55.
  EXPECT_NEAR(wide("long_bin").precise_error.value_or(0), 3.9e-4, 1e-5);
  EXPECT_TRUE(has(wide("long_bin").caveat, "ill-conditioned"));
  EXPECT_FALSE(wide("adds_up").precise_error);
  EXPECT_EQ(tables.workload("long_sum").item_unit, "pair");

  const scratch_folder dump;
  strings check = {"check", "--workload", "adds_up", "--dump", dump.path()};
  append(check, matrix);
  ASSERT_TRUE(exits_with(0, user.call(check)));
  // However often it has run, each pass has started from zeros.
  EXPECT_TRUE(
      has(read_file(dump / file_safe("adds_up") / file_safe("stdsimd g++ -O2") / "rows.csv"),
          "row,x,y,reference_y,precise_y\n0,1,5,5,5\n1,2,5,5,5\n2,3,0,0,0\n"));
}

TEST(array_kernel, says_where_its_arrays_and_parameters_disagree) {
  user_files user({{"k.hpp", array_start + R"code(
struct k {
  static void input(flagrace::arrays& a) {
    const std::string fault = std::getenv("FAULT");
    if (fault == "order") a.output("x", 2);
    else a.input("x", fault == "size" ? 1e9 : 2, [&] { return fault == "fraction" ? 0.5 : 1; });
    if (fault == "scratch") a.scratch("y", 1);
    else if (fault != "count") a.output("y", fault == "length" ? 2 : 1);
  }
  static void compute(span<const int> x, int& y) { y = x[0]; }
};
FLAGRACE_KERNEL(k);
)code"}});
  const text_map messages = {{"order", "`x` is no input, and parameter 1 of `compute` is const"},
                             {"size", "more than the limit of 1 GiB"},
                             {"fraction", "`x` is of ints, and number 0 is 0.5"},
                             {"scratch", "it names no output"},
                             {"count", "it names 1 arrays, and `compute` has 2 parameters"},
                             {"length", "`y` has 2 numbers, and `compute` takes one"}};
  for (const auto& [fault, message] : messages) {
    program check = flagrace_program({"check", "k.hpp", "--backend", "scalar", "--flags", "-O2"},
                                     user.folder());
    check.environment["FAULT"] = fault;
    EXPECT_TRUE(has(join(split(run_flagrace(check).out, " \n"), " "), message));
  }
}

}  // namespace
}  // namespace flagrace::testing
