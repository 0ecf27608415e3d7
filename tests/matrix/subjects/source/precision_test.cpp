#include <algorithm>

#include "matrix/spec/spec.hpp"
#include "support/words.hpp"
#include "tests/matrix/subjects/source/user_files.hpp"

namespace flagrace::testing {
namespace {

using results::status;

/// `cancelling` loses its last digits in float, and `plain` does not.
constexpr const char* templates = R"code(
#include <flagrace/kernel.hpp>
using namespace flagrace::lanes;
struct near_one {
  static constexpr int inputs = 1, outputs = 1;
  static void input(flagrace::input_rows& rows) { for (int i = 1; i <= 37; ++i) rows.add({i * 1.1e-3}); }
};
template <class Real>
struct cancelling : near_one {
  static FLAGRACE_INLINE void compute(const Real* in, Real* out) { out[0] = (1 - sincos(in[0]).cos) / (in[0] * in[0]); }
};
struct plain : near_one {
  template <class Real>
  static FLAGRACE_INLINE void compute(const Real* in, Real* out) { out[0] = hypot(in[0], 1); }
};
struct binned : near_one {
  static FLAGRACE_INLINE void compute(const doubles* in, ints* out) { out[0] = ints(round(in[0] * 1e10)); }
};
FLAGRACE_KERNEL(cancelling);
FLAGRACE_KERNEL(cancelling<floats>);
FLAGRACE_KERNEL(plain);
FLAGRACE_KERNEL(binned);
)code";

const strings one_build = {"k.hpp", "--backend", "scalar", "--flags", "-O2"};

TEST(precision, is_an_axis_on_which_float_must_agree_with_double) {
  user_files user({{"k.hpp", templates}});
  const auto tables = user.race(one_build);
  const auto in = [&](const std::string& precision, const char* workload) {
    return row_of(tables, "scalar " + precision + " g++ -O2", workload);
  };
  EXPECT_EQ(tables.context.rules.baseline, "scalar double g++ -O2");
  EXPECT_EQ(in("double", "cancelling").outcome, status::ok);
  EXPECT_EQ(in("double", "cancelling").caveat, "");
  EXPECT_EQ(in("float", "cancelling").outcome, status::wrong);
  EXPECT_TRUE(has(in("float", "cancelling").reason, "the result in double"));
  EXPECT_EQ(in("float", "plain").outcome, status::ok);
  EXPECT_GT(in("float", "plain").precise_error, 1e-9);
  EXPECT_LT(in("double", "plain").precise_error.value_or(0), 1e-15);
  EXPECT_TRUE(has(join(tables.variant("scalar float g++ -O2").handover.value().cxx_flags, " "),
                  "-DFLAGRACE_PRECISION=float"));

  // Written in floats, it agrees with its reference, and both are off.
  const results::row fixed = in("double", "cancelling<floats>");
  EXPECT_EQ(fixed.outcome, status::ok);
  EXPECT_GT(fixed.precise_error, 0.01);
  EXPECT_TRUE(has(fixed.caveat, "ill-conditioned"));
  EXPECT_TRUE(has(fixed.caveat, "is not in double here"));

  const scratch_folder out;
  strings run = {"run", "--workload", "cancelling<floats>", "--budget", "10ms", "--out", out / "r"};
  append(run, one_build);
  EXPECT_TRUE(has(user.call(run).out, "ill-conditioned"));
  EXPECT_TRUE(has(user.call({"choose", out / "r"}).out, "ill-conditioned"));

  strings check = {"check", "--workload", "binned", "--dump", out.path()};
  append(check, one_build);
  ASSERT_TRUE(exits_with(0, user.call(check)));
  EXPECT_TRUE(has(read_file(out / "binned" / file_safe("scalar double g++ -O2") / "rows.csv"),
                  "\n0,0.0011,11000000,"));
}

TEST(precision, is_an_axis_for_a_registered_template_or_when_asked_for) {
  const std::string start = "#include <flagrace/kernel.hpp>\n";
  const user_files user(
      {{"template.hpp",
        start + "template<class R> // lanes\r\nclass k{};FLAGRACE_KERNEL ( ns::k );"},
       {"instance.hpp", start + "template <class R> struct k {};\nFLAGRACE_KERNEL(k<floats>);"},
       {"plain.hpp", start + "/* template <class R> struct k {}; */ FLAGRACE_KERNEL(j<1>);\nstruct "
                             "k {};\nFLAGRACE_KERNEL(k);"},
       {"main.cpp", "int main() {}"}});
  const auto axis_of = [&](const char* file, const strings& asked = {}) {
    return matrix::load_matrix(user.folder() / file, {.precisions = asked}).precisions;
  };
  EXPECT_EQ(axis_of("template.hpp"), strings({"double", "float"}));
  EXPECT_EQ(axis_of("instance.hpp"), strings());
  EXPECT_EQ(axis_of("plain.hpp"), strings());
  EXPECT_EQ(axis_of("plain.hpp", {" Float"}), strings{"float"});
  EXPECT_TRUE(has(refusal([&] { axis_of("plain.hpp", {"half"}); }), "use float or double"));
  EXPECT_TRUE(has(refusal([&] { axis_of("main.cpp", {"float"}); }), "only a kernel"));
}

TEST(precision, goes_without_a_precise_result_where_the_source_does_not_allow_one) {
  user_files user({{"k.hpp", R"code(
#include <flagrace/kernel.hpp>
using namespace flagrace::lanes;
struct k {
  static constexpr int inputs = 1, outputs = 1;
  static void input(flagrace::input_rows& rows) { rows.add({1}); }
  static void compute(const floats* in, floats* out) {
    static_assert(sizeof(floats) == 4 * width);
    out[0] = in[0];
  }
};
FLAGRACE_KERNEL(k);
)code"}});
  const auto tables = user.race(one_build);
  const results::row row = row_of(tables, "scalar g++ -O2");
  EXPECT_TRUE(row.checked && !row.precise_error);
  EXPECT_TRUE(std::ranges::any_of(tables.notes, [](const auto& note) {
    return contains(note.text, "k has no precise result");
  }));
}

}  // namespace
}  // namespace flagrace::testing
