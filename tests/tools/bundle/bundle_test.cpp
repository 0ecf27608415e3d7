#include <fmt/core.h>

#include "support/words.hpp"
#include "tests/harness/harness.hpp"
#include "tools/bundle/libraries.hpp"

namespace flagrace::testing {
namespace {

using results::status;

constexpr const char* small_benchmark = R"cpp(
#include <benchmark/benchmark.h>
  static void add(benchmark::State& state) {
    for (auto _ : state) benchmark::DoNotOptimize(state.iterations() + 1);
  }
  BENCHMARK(add);
)cpp";

/// In a mount namespace of its own: makes $1 read-only, hides $2 to $4, and runs the rest bare.
constexpr const char* isolation = R"sh(set -e
mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"
for hidden in "$2" "$3" "$4"; do mount -t tmpfs -o ro none "$hidden"; done
shift 4; cd "$PWD"; exec env -i PATH= HOME=/nonexistent "$@")sh";

std::string two_tracks() {
  std::string header = "event,pdg,pv_x,pv_y,pv_z,x,y,z,px,py,pz,q";
  std::string covariance;
  for (int row = 0, i = 0; row < 6; ++row) {
    for (int column = 0; column <= row; ++column) {
      header += fmt::format(",c{}", i++);
      covariance += row == column ? ",1e-5" : ",0";
    }
  }
  return fmt::format("{0}\n0,211,0,0,0,3,0,0,0.4,0.2,0,1{1}\n0,211,0,0,0,3,0,0,0.4,-0.2,0,1{1}\n",
                     header, covariance);
}

/// The ONNX model y = x + w, where w is two floats in the file `weights.bin`.
std::string model_with_external_weights() {
  // Protobuf's fields, as long as numbers and lengths fit in one byte. The tags are onnx.proto's.
  const auto number = [](int tag, int value) {
    return std::string{static_cast<char>(tag << 3), static_cast<char>(value)};
  };
  const auto part = [](int tag, const std::string& bytes) {
    return std::string{static_cast<char>(tag << 3 | 2), static_cast<char>(bytes.size())} + bytes;
  };
  const std::string type = part(2, part(1, number(1, 1) + part(2, part(1, number(1, 2)))));
  const std::string add = part(1, "x") + part(1, "w") + part(2, "y") + part(4, "Add");
  const std::string weights = number(1, 2) + number(2, 1) + part(8, "w") +
                              part(13, part(1, "location") + part(2, "weights.bin")) +
                              number(14, 1);
  const std::string graph = part(1, add) + part(5, weights) + part(11, part(1, "x") + type) +
                            part(12, part(1, "y") + type);
  return number(1, 8) + part(7, graph) + part(8, number(2, 13));
}

class bundle : public ::testing::Test {
 protected:
  /// Builds in `home`, moves the bundle, and removes all that it was made from.
  void make_and_move(const strings& matrix) {
    strings arguments = {"build", "--bundle", "made"};
    append(arguments, matrix);
    fs::create_directories(home);
    ASSERT_TRUE(exits_with(0, run_flagrace(arguments, home)));
    fs::rename(home / "made", moved);
    fs::remove_all(home);
  }

  void make_small() {
    write_file(home / "bench.cpp", small_benchmark);
    make_and_move(small);
  }

  /// Without PATH or home; and, where this user may mount, read-only and with the build tree, its
  /// cache, the checkout and the system's headers out of reach.
  outcome run_there(const strings& command, const strings& matrix, const fs::path& directory = {}) {
    static const bool can_mount =
        find_program("unshare") && run_program({{"unshare", "-rm", "true"}}).is_success();
    strings arguments = {"env", "-i", "PATH=", "HOME=/nonexistent"};
    if (can_mount) {
      arguments = {"unshare", "-rm", "sh", "-c", isolation, "sh", moved};
      append(arguments, {build_path(""), source_path(""), "/usr/include"});
    }
    arguments.push_back(moved / "flagrace");
    append(arguments, command);
    append(arguments, matrix);
    return run_flagrace(program{arguments, directory.empty() ? root.path() : directory});
  }

  results::summary race_there(const strings& matrix) {
    EXPECT_TRUE(exits_with(
        0, run_there({"run", "--no-build", "--budget", "0.1s", "--out", "results"}, matrix)));
    return tables_of(root / "results");
  }

  static void replace_in(const fs::path& file, std::string_view old, std::string_view text) {
    std::string bytes = read_file(file);
    ASSERT_TRUE(contains(bytes, old)) << file;
    write_file(file, bytes.replace(bytes.find(old), old.size(), text));
  }

  scratch_folder root;
  fs::path home = root / "home";
  fs::path moved = root / "far: 'away' $HOME";
  strings small = {"bench.cpp", "--flags", "-O1"};
};

TEST_F(bundle, runs_a_preset_after_a_move_with_no_build_tree_cache_or_path) {
  const strings matrix = {"quick", "--backend", "xsimd", "--set", "events=20"};
  ASSERT_NO_FATAL_FAILURE(make_and_move(matrix));
  EXPECT_TRUE(exits_with(0, run_there({"check", "--no-build"}, matrix, moved)));
  const results::summary tables = race_there(matrix);
  ASSERT_EQ(tables.rankings.size(), 2U);
  for (const results::ranking& each : tables.rankings) {
    const results::row row = row_of(tables, "xsimd g++ -O3 -march=native", each.workload);
    EXPECT_TRUE(row.checked);
    EXPECT_GE(row.blocks, 10U);
  }
  EXPECT_TRUE(tables.context.variants.at(0).is_native);
  EXPECT_FALSE(tables.context.compilers.at("g++").empty());
  EXPECT_TRUE(fs::exists(moved / "bundled-libraries/libstdc++.so.6"));
  EXPECT_FALSE(fs::exists(moved / "bundled-libraries/libc.so.6"));

  const outcome other = run_there({"check", "quick", "--backend", "vc"}, {"--set", "events=20"});
  EXPECT_TRUE(exits_with(1, other));
  EXPECT_TRUE(has(other.out, "not in this bundle"));
}

TEST_F(bundle, carries_the_matrix_and_inputs_that_do_not_exist_there) {
  const fs::path model = "/usr/share/libonnx-testdata/data/node/test_gemm_all_attributes";
  SKIP_WITHOUT(model);
  fs::create_directories(home / "data");
  fs::copy(model, home / "data/gemm", fs::copy_options::recursive);
  write_file(home / "study/add.onnx", model_with_external_weights());
  write_file(home / "study/weights.bin", "AAAABBBB");
  write_file(home / "data/tracks.csv", two_tracks());
  write_file(home / "study/m.toml", fmt::format(R"(backends = ["xsimd"]
flags = ["-O3 -march=native"]
common_flags = "-DNDEBUG"
[[workload]]
input = "../data/gemm"
[[workload]]
input = "add.onnx"
[[workload]]
input = '{}'
)",
                                                (home / "data/tracks.csv").string()));
  ASSERT_NO_FATAL_FAILURE(make_and_move({"study/m.toml"}));
  const results::summary tables = race_there({"./study/m.toml"});
  EXPECT_TRUE(row_of(tables, "xsimd g++ -O3 -march=native", "model gemm").checked);
  EXPECT_TRUE(row_of(tables, "xsimd g++ -O3 -march=native", "model add").checked);
  EXPECT_GE(row_of(tables, "xsimd g++ -O3 -march=native", "particle tracks").blocks, 10U);
  EXPECT_TRUE(exits_with(0, run_there({"check", "study/m.toml"}, {"--input", "../data/gemm"})));
}

TEST_F(bundle, carries_a_benchmark_with_its_library_data_and_profile) {
  write_file(home / "lib/answer.cpp", "int answer() { return 42; }\n");
  ASSERT_TRUE(
      run_program({{"g++", "-shared", "-fPIC", "answer.cpp", "-o", "libanswer.so"}, home / "lib"})
          .is_success());
  write_file(home / "include/answer.hpp", "int answer();\n");
  write_file(home / "data/table.txt", "1");
  write_file(home / "bench.cpp", R"cpp(
#include <benchmark/benchmark.h>
#include <unistd.h>
#include "answer.hpp"
    static void ask(benchmark::State& state) {
      if (access("data/table.txt", R_OK) != 0) state.SkipWithError("no data");
      for (auto _ : state) benchmark::DoNotOptimize(answer());
    }
    BENCHMARK(ask);
  )cpp");
  write_file(home / "m.toml", R"(flags = ["-O1"]
pgo = true
[source]
files = ["bench.cpp"]
include_dirs = ["include"]
library_dirs = ["lib"]
libraries = ["answer"]
data_files = ["data"]
)");
  ASSERT_NO_FATAL_FAILURE(make_and_move({"m.toml"}));
  const results::summary tables = race_there({"m.toml"});
  EXPECT_GE(row_of(tables, "g++ -O1").blocks, 10U);
  EXPECT_GE(row_of(tables, "g++ -O1 pgo").blocks, 10U);

  write_file(root / "bench.cpp", small_benchmark);
  const outcome edited = run_there({"check"}, small);
  EXPECT_TRUE(exits_with(2, edited));
  EXPECT_TRUE(has(edited.err, "not the source that this bundle was built from"));
}

TEST_F(bundle, carries_a_lane_kernel_and_its_reference) {
  fs::copy(source_path("examples/kernel"), home);
  const strings matrix = {"matrix.toml", "--backend", "sse", "--flags", "-O1"};
  ASSERT_NO_FATAL_FAILURE(make_and_move(matrix));
  EXPECT_TRUE(row_of(race_there(matrix), "sse g++ -O1").checked);
}

TEST_F(bundle, skips_what_this_cpu_cannot_run_and_notes_a_foreign_march_native) {
  if (!fs::exists("/lib64/ld-linux-x86-64.so.2")) GTEST_SKIP() << "these are x86 flags";
  // No CPU has both AMD's XOP and Intel's AVX-512.
  small = {"bench.cpp", "--flags", "-march=native", "--flags", "-mxop -mavx512f"};
  ASSERT_NO_FATAL_FAILURE(make_small());
  for (const auto& module : fs::directory_iterator(moved / "modules")) {
    if (!contains(read_file(module.path() / "build.jsonl"), "-march=native")) continue;
    replace_in(module.path() / "module.toml", "native_cpu = '", "native_cpu = 'Other ");
  }
  const results::summary tables = race_there(small);
  EXPECT_EQ(row_of(tables, "g++ -march=native").outcome, status::ok);
  EXPECT_EQ(row_of(tables, "g++ -mxop -mavx512f").outcome, status::skipped);
  EXPECT_TRUE(has(row_of(tables, "g++ -mxop -mavx512f").reason, "this CPU lacks"));
  EXPECT_TRUE(has(tables.notes.at(0).text, "-march=native here means Other"));
}

TEST_F(bundle, says_plainly_that_glibc_is_too_old) {
  ASSERT_NO_FATAL_FAILURE(make_small());
  const std::string needed = tools::needed_glibc({moved / "bin/flagrace"});
  EXPECT_FALSE(tools::is_older_version(needed, "2.17"));
  EXPECT_FALSE(tools::is_older_version(tools::running_glibc(), needed));

  replace_in(moved / "bundle.toml", "glibc = '2.", "glibc = '9.");
  const outcome of_a_module = run_there({"check"}, small);
  EXPECT_TRUE(exits_with(1, of_a_module));
  EXPECT_TRUE(has(of_a_module.err, "or newer, and this machine has " + tools::running_glibc()));

  replace_in(moved / "bin/flagrace", "GLIBC_" + needed, "GLIBC_9" + needed.substr(1));
  const outcome of_the_program = run_there({"check"}, small);
  EXPECT_TRUE(exits_with(1, of_the_program));
  EXPECT_TRUE(has(of_the_program.err, "or newer, and this machine's is older"));
}

TEST_F(bundle, never_overwrites_a_folder_and_leaves_none_when_it_fails) {
  write_file(home / "bench.cpp", "this is not C++");
  write_file(home / "taken/bin/mine", "precious");
  write_file(home / "job.toml", "[command]\nrun = 'true'\n");
  EXPECT_TRUE(exits_with(2, run_flagrace({"build", "quick", "--bundle", "taken"}, home)));
  EXPECT_EQ(read_file(home / "taken/bin/mine"), "precious");
  EXPECT_TRUE(exits_with(1, run_flagrace({"build", "bench.cpp", "--bundle", "new"}, home)));
  const outcome command = run_flagrace({"build", "job.toml", "--bundle", "new"}, home);
  EXPECT_TRUE(exits_with(2, command));
  EXPECT_TRUE(has(command.err, "cannot bundle job"));
  EXPECT_FALSE(fs::exists(home / "new"));
}

}  // namespace
}  // namespace flagrace::testing
