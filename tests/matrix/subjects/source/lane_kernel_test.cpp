#include "matrix/spec/cuda_toolkit.hpp"
#include "matrix/spec/spec.hpp"
#include "tests/matrix/subjects/source/user_files.hpp"

namespace flagrace::testing {
namespace {

using results::status;

constexpr const char* kernels = R"code(
#pragma once
#include <flagrace/kernel.hpp>
using namespace flagrace::lanes;

struct counting {
  static constexpr int inputs = 2, outputs = 2;
  static void input(flagrace::input_rows& rows) {
    for (int i = 1; i <= 37; ++i) rows.add({i, 0.5});
  }
};
template <int Power, class Unused> struct power : counting {
  static FLAGRACE_INLINE void compute(const floats* in, floats* out) {
    out[0] = in[1];
    for (int i = 0; i < Power; ++i) out[0] *= in[0];
  }
};
FLAGRACE_KERNEL(power<2, int>);

// Fast mathematics cancels the large term, and so keeps digits that strict arithmetic loses.
struct rounding : counting {
  static FLAGRACE_INLINE void compute(const floats* in, floats* out) {
    out[1] = (in[0] + 0.25F + 8388608.0F) - 8388608.0F;
  }
};
FLAGRACE_KERNEL(rounding);

struct undefined : counting {
  static FLAGRACE_INLINE void compute(const floats* in, floats* out) { out[0] = sqrt(in[0] - 3.0F); }
};
FLAGRACE_KERNEL(undefined);
)code";

constexpr const char* strict = "scalar g++ -O2";
constexpr const char* fast = "scalar g++ -O2 -ffast-math";

user_files kernel_suite() {
  return user_files({{"kernels.hpp", kernels},
                     {"all.cpp", "#include \"kernels.hpp\"\n"},
                     {"m.toml",
                      "backends = ['scalar']\nflags = ['-O2', '-O2 -ffast-math']\n"
                      "[source]\nfiles = ['all.cpp']\n"}});
}

TEST(lane_kernel, is_checked_against_its_strict_build) {
  user_files user = kernel_suite();
  const auto tables = user.race({"m.toml"});
  const results::row power = row_of(tables, fast, "power<2, int>");
  EXPECT_TRUE(power.checked && power.outcome == status::ok) << power.reason;
  EXPECT_EQ(power.items % 37, 0U);
  EXPECT_EQ(row_of(tables, strict, "rounding").max_error, 0);

  const results::row rounded = row_of(tables, fast, "rounding");
  EXPECT_EQ(rounded.outcome, status::wrong);
  EXPECT_TRUE(has(rounded.reason, "out[1] of row 0 is 1.25, not 1"));
  EXPECT_TRUE(has(rounded.reason, "but it is nearer to the precise result than the reference is"));
  EXPECT_FALSE(rounded.real_ns);

  const results::row undefined = row_of(tables, strict, "undefined");
  EXPECT_TRUE(undefined.outcome == status::ok && !undefined.checked);
  EXPECT_TRUE(has(undefined.reason, "2 of the strict build's 74 values are not finite"));

  const auto lenient = user.race({"m.toml", "--set", "tolerance=0.1", "--workload", "rounding"});
  EXPECT_EQ(row_of(lenient, fast).outcome, status::ok);
  EXPECT_EQ(lenient.rankings.size(), 1U);
  EXPECT_TRUE(
      has(user.refusal_of({"m.toml", "--set", "tolerance=loose"}), "\"loose\" will not do"));
}

TEST(lane_kernel, dumps_each_row_with_its_reference) {
  const scratch_folder dump;
  ASSERT_TRUE(exits_with(
      0, kernel_suite().call({"check", "m.toml", "--filter", "power", "--dump", dump.path()})));
  const strings lines =
      split(read_file(dump / file_safe("power<2, int>") / file_safe(strict) / "rows.csv"), "\n");
  ASSERT_EQ(lines.size(), 38U);
  EXPECT_EQ(lines.front(), "row,in_0,in_1,out_0,out_1,reference_0,reference_1,precise_0,precise_1");
  EXPECT_EQ(lines.back(), "36,37,0.5,684.5,0,684.5,0,684.5,0");
}

TEST(lane_kernel, says_what_is_wrong_with_its_input) {
  user_files user({{"short.hpp", R"code(
#include <flagrace/kernel.hpp>
struct cut_short {
  static constexpr int inputs = 2, outputs = 1;
  static void input(flagrace::input_rows& rows) { rows.add({1}); }
  static void compute(const flagrace::lanes::floats*, flagrace::lanes::floats*) {}
};
FLAGRACE_KERNEL(cut_short);
)code"}});
  const results::row row = row_of(user.race({"short.hpp"}), strict);
  EXPECT_EQ(row.outcome, status::failed);
  EXPECT_TRUE(has(row.reason, "cut_short::input: a row has 1 values, and `inputs` is 2"));
}

TEST(lane_kernel, is_known_by_its_include_however_the_file_was_saved) {
  const user_files user(
      {{"crlf.hpp", "\xEF\xBB\xBF#  include <flagrace/kernel.hpp>\r\n"},
       {"loop.hpp", "#include \"loop.hpp\"\n// #include <flagrace/kernel.hpp>\n"}});
  EXPECT_EQ(matrix::load_matrix(user.folder() / "crlf.hpp").backends,
            strings({"scalar", "sse", "vc", "xsimd", "highway", "cuda"}));
  EXPECT_EQ(matrix::load_matrix(user.folder() / "loop.hpp").backends, strings());
}

TEST(slow_lane_kernel, example_is_right_on_every_backend) {
  const scratch_folder out;
  ASSERT_TRUE(exits_with(
      0, run_flagrace({"run", source_path("examples/kernel/matrix.toml"), "--flags", "-O2",
                       "--cuda-flags", "", "--strict", "--budget", "10ms", "--out", out / "run"})));
  const auto tables = tables_of(out / "run");
  for (const std::string backend : {"scalar", "vc", "xsimd"}) {
    const results::row row = row_of(tables, backend + " g++ -O2");
    EXPECT_TRUE(row.outcome == status::ok && row.checked) << backend << ": " << row.reason;
  }
}

TEST(slow_lane_kernel, physics_examples_are_right_on_every_cpu_backend) {
  std::string includes;
  for (const std::string name : {"kalman", "nbody", "histogram", "selection"}) {
    includes += "#include \"" + source_path("examples/kernel/" + name + ".hpp").string() + "\"\n";
  }
  user_files user({{"all.hpp", includes},
                   {"m.toml",
                    "backends = ['scalar', 'sse', 'vc', 'xsimd', 'highway', 'stdsimd']\n"
                    "precisions = ['double']\nflags = ['-O2 -march=native']\n"
                    "[source]\nfiles = ['all.hpp']\n"}});
  const auto tables = user.race({"m.toml"});
  EXPECT_EQ(tables.rows.size(), 4U * 6U);
  for (const results::row& row : tables.rows) {
    if (contains(row.reason, "needs an x86 CPU")) continue;
    EXPECT_TRUE(row.outcome == status::ok && row.checked &&
                !contains(row.caveat, "ill-conditioned") && row.real_ns)
        << row.variant << " on " << row.workload << ": " << row.reason << row.caveat;
  }
}

TEST(lane_kernel, of_the_first_release_compiles_unchanged) {
  user_files user({{"old.hpp", R"code(
#include <algorithm>
#include <flagrace/kernel.hpp>
using namespace flagrace::lanes;
using std::min;

// Its own functions, under names that the interface has taken since.
floats tanh(floats) { return 100; }
floats pow(floats, floats) { return 1000; }
struct wrapped { operator floats() const { return 4; } };

struct old {
  static constexpr int inputs = 1, outputs = 3;
  static void input(flagrace::input_rows& rows) {
    rows.add({std::max(rows.uniform(0, 1), 2.0F)});
    const std::vector<float>& so_far = rows.values();
    rows.add(so_far.data(), 1);
  }
  // It was only ever called with floats.
  template <class T>
  static void compute(const T (&in)[1], T* out) {
    const mask is_large{in[0].native > floats(1).native};
    const backend::vector own = in[0].native;
    const sine_cosine turned = flagrace::lanes::sincos(0);
    out[0] = tanh(in[0]) + pow(in[0], 2.0F) + sqrt(wrapped()) + floats::of(own);
    out[1] = select(is_large, 1, 0.5) + flagrace::lanes::max(1.0F, 2) + min(in[0], in[0]);
    out[2] = turned.cos + flagrace::lanes::fma(2, 3, 4);
  }
};
FLAGRACE_KERNEL(old);
)code"}});
  const scratch_folder dump;
  ASSERT_TRUE(exits_with(0, user.call({"check", "old.hpp", "--backend", "scalar", "--flags", "-O2",
                                       "--dump", dump.path()})));
  EXPECT_TRUE(has(read_file(dump / "old" / file_safe(strict) / "rows.csv"), "\n1,2,1104,5,11,"));
}

TEST(slow_lane_kernel, is_not_vectorised_as_if_its_own_variables_were_independent_rows) {
  // `sincos` returns through memory, which every row reuses.
  EXPECT_TRUE(exits_with(
      0, run_flagrace({"check", source_path("examples/kernel/helix.hpp"), "--backend", "scalar",
                       "--flags", "-O3 -march=native -ffast-math", "--flags", "-O3 -ffast-math"})));
}

TEST(slow_lane_kernel, example_builds_as_cuda) {
  if (!matrix::find_cuda_toolkit().missing.empty()) GTEST_SKIP() << "there is no CUDA toolkit";
  const outcome built =
      run_flagrace({"build", source_path("examples/kernel/kalman.hpp"), "--precision", "double",
                    "--backend", "cuda", "--flags", "-O2", "--verbose"});
  EXPECT_TRUE(exits_with(0, built));
  EXPECT_TRUE(has(built.out, "cuda double g++ -O2"));
  EXPECT_FALSE(contains(built.out, "failed") || contains(built.out, "skipped")) << built.out;
}

TEST(slow_lane_kernel, has_a_strict_reference_under_common_fast_mathematics_and_pgo) {
  user_files user(
      {{"kernels.hpp", kernels},
       {"m.toml",
        "backends = ['scalar']\ncommon_flags = '-Ofast'\nflags = ['-flto']\npgo = true\n"
        "[source]\nfiles = ['kernels.hpp']\n"}});
  const auto tables = user.race({"m.toml", "--variant", "* pgo"});
  EXPECT_EQ(row_of(tables, "scalar g++ -flto pgo", "power<2, int>").outcome, status::ok);
  EXPECT_EQ(row_of(tables, "scalar g++ -flto pgo", "rounding").outcome, status::wrong);
}

TEST(lane_kernel, flushes_subnormals_where_an_executable_with_its_flags_would) {
  user_files user({{"tiny.hpp", R"code(
#include <flagrace/kernel.hpp>
struct scaled {
  static constexpr int inputs = 2, outputs = 1;
  static void input(flagrace::input_rows& rows) { for (int i = 0; i < 64; ++i) rows.add({3e-41, 1e38}); }
  static void compute(const flagrace::lanes::floats* in, flagrace::lanes::floats* out) { out[0] = in[0] * in[1]; }
};
FLAGRACE_KERNEL(scaled);
)code"},
                   // As GCC from 13 on, it gives a shared library no start-up code.
                   {"newer-g++", R"sh(#!/bin/sh
case " $* " in *" -shared "*) exec g++ "$@" -fno-fast-math ;; *) exec g++ "$@" ;; esac
)sh"}});
  fs::permissions(user.folder() / "newer-g++", fs::perms::owner_all);
  const auto tables = user.race({"tiny.hpp", "--backend", "scalar", "--compiler", "./newer-g++",
                                 "--flags", "-O2", "--flags", "-O2 -ffast-math"});
  EXPECT_EQ(row_of(tables, "scalar ./newer-g++ -O2").outcome, status::ok);
  EXPECT_EQ(row_of(tables, "scalar ./newer-g++ -O2 -ffast-math").outcome, status::wrong);
}

}  // namespace
}  // namespace flagrace::testing
