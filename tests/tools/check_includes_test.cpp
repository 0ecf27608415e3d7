#include "support/system/process.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

/// What the check says of a tree in which each file includes one other, or none.
std::string complaint_about(const text_map& includes) {
  const scratch_folder root;
  for (const auto& [file, header] : includes)
    write_file(root / file, "#include \"" + header + "\"\n");
  const program_result result = run_program({{source_path("tools/check-includes"), root.path()}});
  EXPECT_EQ(result.is_success(), result.err.empty()) << result.err;
  return result.err;
}

TEST(check_includes, refuses_an_include_of_a_later_layer_and_a_circle_within_one) {
  EXPECT_EQ(complaint_about({{"tools/a/a.hpp", "support/s.hpp"}, {"support/s.hpp", "vector"}}), "");
  EXPECT_TRUE(
      has(complaint_about({{"support/s.hpp", "tools/a/a.hpp"}, {"tools/a/a.hpp", "vector"}}),
          "support/s.hpp: includes tools/a/a.hpp"));
  EXPECT_TRUE(has(complaint_about({{"tools/a/a.hpp", "../b/b.hpp"},
                                   {"tools/b/b.hpp", "tools/c/c.hpp"},
                                   {"tools/c/c.hpp", "tools/a/a.hpp"}}),
                  "tools/b"));
}

}  // namespace
}  // namespace flagrace::testing
