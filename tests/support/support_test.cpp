#include <random>
#include <set>

#include "support/error.hpp"
#include "support/quantity.hpp"
#include "support/text.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace std::string_literals;

TEST(text, reads_the_same_however_it_was_saved) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFx\r\ny\rz"), "x\ny\nz");
  EXPECT_EQ(decode_text("\xFF\xFEx\0\r\0\n\0\xB5\0"s), "x\nµ");
  EXPECT_EQ(decode_text("\xFE\xFF\0x\xD8\x3D\xDE\x00"s), "x\U0001F600");
  // A half of a pair costs only itself.
  EXPECT_EQ(decode_text("\xFF\xFEx\0\x3D\xD8y\0"s), "xy");
}

TEST(text, cannot_drive_a_terminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B\xFFµ"), "a\\x1b[2J\\x0a\\xc2\\x9b\\xffµ");
}

TEST(text, a_mistyped_name_gets_the_nearest_one) {
  EXPECT_EQ(suggest("xsmid", {"scalar", "xsimd"}), "did you mean \"xsimd\"?");
  EXPECT_EQ(suggest("highway", {"vc", "sse"}), "use one of: vc, sse");
}

TEST(quantity, units_are_understood_and_nonsense_is_refused) {
  EXPECT_DOUBLE_EQ(parse_seconds("250us", "x"), 250e-6);
  EXPECT_DOUBLE_EQ(parse_seconds("1.5 Min", "x"), 90);
  EXPECT_DOUBLE_EQ(parse_seconds("30", "x"), 30);
  EXPECT_DOUBLE_EQ(parse_share("3 %", "x"), 0.03);
  EXPECT_EQ(parse_bytes("2GiB", "x"), 2ULL << 30);
  for (const char* bad : {"", "s", "-1s", "0s", "nan", "3 weeks"}) {
    EXPECT_TRUE(has(refusal([&] { parse_seconds(bad, "--budget"); }), "--budget")) << bad;
  }
  EXPECT_TRUE(has(refusal([] { parse_share("0.5", "--margin"); }), "0.5%"));
}

TEST(files, safe_names_stay_apart_and_inside_their_folder) {
  std::mt19937 random(1);
  std::set<std::string> texts, names;
  for (int i = 0; i < 5000; ++i) {
    std::string text(random() % 6, ' ');
    for (char& letter : text) letter = "a_ /.-$\n"[random() % 8];
    const std::string name = file_safe(text);
    EXPECT_EQ(name.find_first_of("/ $\n"), std::string::npos);
    EXPECT_NE(name[0], '.');
    texts.insert(text);
    names.insert(name);
  }
  EXPECT_EQ(names.size(), texts.size());
}

TEST(files, a_file_past_the_limit_is_refused_and_a_full_disk_is_named) {
  const scratch_folder folder;
  write_file(folder / "new/file", "12345");
  EXPECT_EQ(read_file(folder / "new/file", 5), "12345");
  EXPECT_TRUE(has(refusal([&] { read_file(folder / "new/file", 4); }), "limit"));
  EXPECT_THROW(write_file("/dev/full", "x"), error);
}

}  // namespace
}  // namespace flagrace::testing
