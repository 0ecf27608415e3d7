#include <fmt/core.h>

#include <chrono>
#include <set>

#include "matrix/build/modules.hpp"
#include "support/system/machine.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"
#include "tests/testing.hpp"

namespace flagrace::matrix {
namespace {

using results::status;
using testing::has;

class module_build : public ::testing::Test {
 protected:
  module_build() {
    spec.folder = folder / "it's a $(dir) #1";
    write_file(spec.folder / "value.hpp", "#ifndef VALUE\n#define VALUE 1.5\n#endif\n");
    std::string source = "#include \"value.hpp\"\n";
    for (int i = 0; i < 8; ++i) {
      source += fmt::format(
          "extern \"C\" [[gnu::visibility(\"default\")]] double f{0}(double x) {{ return VALUE * x "
          "+ {0}; }}\n",
          i);
    }
    write_file(spec.folder / "a b.cpp", source);
  }

  std::vector<built_module> build(const strings& flag_sets, const std::string& compiler = "g++") {
    std::vector<variant> variants;
    for (const std::string& flags : flag_sets)
      variants.push_back({.name = flags, .compiler = compiler, .flags = split_words(flags)});
    std::vector<module_request> requests;
    requests.reserve(variants.size());
    for (const variant& each : variants) {
      requests.push_back({&each, {.name = "m", .sources = {spec.folder / "a b.cpp"}}});
    }
    build_cache cache(folder / "the 'cache' $HOME", options.cache_limit_bytes);
    auto modules = build_modules(requests, {spec, options, cache, report});
    cache.trim();
    return modules;
  }

  /// A compiler that runs `script` and then, unless that exits, g++.
  std::string wrapper(const std::string& script) const {
    write_file(folder / "cxx", fmt::format("#!/bin/sh\n{}\nexec g++ \"$@\"\n", script));
    fs::permissions(folder / "cxx", fs::perms::owner_all);
    return folder / "cxx";
  }

  bool is_cached(const std::string& flags = "-O2", const std::string& compiler = "g++") {
    const built_module module = build({flags}, compiler)[0];
    EXPECT_TRUE(module.is_ok()) << module.record.reason << module.log;
    return module.record.was_cached;
  }

  scratch_folder folder;
  matrix_spec spec;
  build_options options;
  progress report;
};

TEST_F(module_build, only_a_changed_source_header_compiler_or_flag_rebuilds) {
  EXPECT_FALSE(is_cached());
  EXPECT_TRUE(is_cached());
  EXPECT_FALSE(is_cached("-O3"));

  const fs::path header = spec.folder / "value.hpp";
  write_file(header, read_file(header));
  EXPECT_TRUE(is_cached()) << "saved again, with the same content";
  write_file(header, "#define VALUE 2.5\n");
  fs::last_write_time(header, fs::last_write_time(header) - std::chrono::hours(1000));
  EXPECT_FALSE(is_cached()) << "changed, with an older time stamp";
  write_file(spec.folder / "a b.cpp", "int f() { return 1; }");
  EXPECT_FALSE(is_cached());

  EXPECT_FALSE(is_cached("-O2", wrapper("")));
  EXPECT_TRUE(is_cached("-O2", wrapper("")));
  EXPECT_FALSE(is_cached("-O2", wrapper("# upgraded")));
}

TEST_F(module_build, an_edit_leaves_no_old_build_behind_unless_another_run_may_need_it) {
  const fs::path first = build({"-O2"})[0].files.at(0);
  write_file(spec.folder / "value.hpp", "#define VALUE 2\n");
  {
    const build_cache another_run(folder / "the 'cache' $HOME");
    EXPECT_FALSE(is_cached());
    EXPECT_TRUE(fs::exists(first));
  }
  write_file(spec.folder / "value.hpp", "#define VALUE 3\n");
  EXPECT_FALSE(is_cached());
  EXPECT_FALSE(fs::exists(first));
}

TEST_F(module_build, identical_code_is_told_from_code_with_other_constants) {
  const auto modules = build({"-O2", "-O2 -g -DUNUSED", "-O2 -DVALUE=2.5"});
  EXPECT_EQ(modules[0].record.code_hash, modules[1].record.code_hash);
  EXPECT_EQ(modules[0].record.code_bytes, modules[2].record.code_bytes);
  EXPECT_NE(modules[0].record.code_hash, modules[2].record.code_hash);
}

TEST_F(module_build, a_failure_costs_that_variant_only_and_says_why) {
  const auto modules =
      build({"-fno-such-flag", "-DVALUE=oops", "-O2 '-DTEXT=$(touch marker) `x`; \"|'"});
  EXPECT_EQ(modules[0].record.outcome, status::failed);
  EXPECT_TRUE(has(modules[0].record.reason, "-fno-such-flag"));
  EXPECT_EQ(modules[1].record.outcome, status::failed);
  EXPECT_TRUE(has(modules[1].record.reason, "oops"));
  EXPECT_TRUE(has(modules[1].log, "a b.cpp"));
  EXPECT_TRUE(modules[2].is_ok()) << modules[2].log;
  EXPECT_FALSE(fs::exists(spec.folder / "marker"));
  EXPECT_EQ(build({"-O2"}, "no-such-compiler")[0].record.outcome, status::skipped);
}

TEST_F(module_build, a_compiler_out_of_memory_is_named_as_the_cause) {
  write_file(spec.folder / "a b.cpp",
             "#define A(x) x x x x x x x x\nint big[] = {A(A(A(A(A(A(A(A(1+))))))))0};");
  const built_module module = build({"-O2"}, wrapper("ulimit -v 200000"))[0];
  EXPECT_TRUE(has(module.record.reason, "ran out of memory")) << module.log;
}

#ifdef __x86_64__
TEST_F(module_build, code_for_an_architecture_without_an_emulator_is_skipped) {
  const std::string other = wrapper(R"(exec g++ -U__x86_64__ "$@")");
  const std::vector<built_module> modules = build({"-O2", "-O2 -msse4.2"}, other);
  for (const built_module& each : modules) EXPECT_EQ(each.record.outcome, status::skipped);
  EXPECT_TRUE(has(modules[0].record.reason, "only AArch64 is emulated"));
  EXPECT_TRUE(has(modules[1].record.reason, "-msse4.2 is a flag for x86-64"));
}

TEST_F(module_build, flags_for_arm_are_skipped) {
  for (const built_module& each : build({"-march=armv8.2-a", "-mcpu=neoverse-n1"})) {
    EXPECT_EQ(each.record.outcome, status::skipped);
    EXPECT_TRUE(has(each.record.reason, "a flag for AArch64, and g++ builds for x86-64"));
  }
}

TEST_F(module_build, instructions_that_this_cpu_lacks_are_skipped_unless_built_for_elsewhere) {
  const std::string feature = contains(cpu_features(), "xop") ? "avx512f" : "xop";
  const built_module module = build({"-m" + feature})[0];
  EXPECT_EQ(module.record.outcome, status::skipped);
  EXPECT_TRUE(has(module.record.reason, "this CPU lacks"));
  options.is_for_elsewhere = true;
  EXPECT_TRUE(build({"-m" + feature})[0].is_ok());
}

TEST_F(module_build, flags_are_classed_by_what_the_compiler_says_of_them) {
  const auto classed = [&](const strings& flags) {
    results::variant_info which;
    probe_compiler("g++", flags, spec.folder).describe(which);
    return fmt::format("{}{}{}", which.isa, which.is_native ? " native" : "",
                       which.is_fast_math ? " fast" : "");
  };
  EXPECT_EQ(classed({"-march=x86-64", "-fno-math-errno"}), "x86-64-v1");
  EXPECT_EQ(classed({"-march=x86-64", "-msse4.2"}), "x86-64-v2");
  EXPECT_EQ(classed({"-march=haswell", "-Ofast"}), "x86-64-v3 fast");
  EXPECT_EQ(classed({"-march=x86-64-v4"}), "x86-64-v4");
  EXPECT_EQ(classed({"-march=native"}), isa_level(cpu_features()) + " native");
}
#endif

TEST_F(module_build, a_forced_vector_width_gives_up_strict_floating_point_unless_it_keeps_order) {
  if (!find_program("clang++")) GTEST_SKIP() << "clang++ is not installed";
  strings flags = {"-mllvm", "-force-vector-width=4"};
  EXPECT_TRUE(probe_compiler("clang++", flags, spec.folder).is_fast_math);
  append(flags, {"-mllvm", "-hints-allow-reordering=false"});
  EXPECT_FALSE(probe_compiler("clang++", flags, spec.folder).is_fast_math);
}

TEST_F(module_build, layouts_move_functions_without_recompiling_and_keep_their_alignment) {
  options.layouts = 2;
  const std::string flags = "-O2 -falign-functions=128";
  EXPECT_FALSE(is_cached(flags));
  options.layouts = 4;
  const built_module module = build({flags})[0];
  EXPECT_TRUE(module.record.was_cached);
  std::set<std::string> orders;
  for (const fs::path& file : module.files) {
    std::string order;
    for (const std::string& line :
         split(run_program({{"nm", "-Dn", "--defined-only", file}}).out, "\n")) {
      const strings fields = split(line, " ");
      EXPECT_EQ(std::stoull(fields[0], nullptr, 16) % 128, 0U) << line;
      order += fields[2];
    }
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 4U);
}

TEST_F(module_build, no_build_takes_only_what_is_there) {
  EXPECT_FALSE(is_cached());
  options.no_build = true;
  const auto modules = build({"-O2", "-O3"});
  EXPECT_TRUE(modules[0].is_ok());
  EXPECT_TRUE(has(modules[1].record.reason, "--no-build"));
}

TEST_F(module_build, the_cache_sheds_what_was_used_longest_ago_but_nothing_in_use) {
  const fs::path oldest = build({"-O1"})[0].files.at(0);
  options.cache_limit_bytes = 1;
  {
    const build_cache another_run(folder / "the 'cache' $HOME");
    build({"-O2"});
    EXPECT_TRUE(fs::exists(oldest));
  }
  const fs::path newest = build({"-O2"})[0].files.at(0);
  EXPECT_FALSE(fs::exists(oldest));
  EXPECT_TRUE(fs::exists(newest));
}

}  // namespace
}  // namespace flagrace::matrix
