#include "support/csv.hpp"

#include <random>

#include "support/error.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

/// Every row as `name=time`.
std::string rows_of(const std::string& text) {
  csv_reader table(text, "t.csv", {"name", "time"});
  std::string rows;
  while (table.next()) {
    rows += std::string(table.text(table.column("name"))) + '=' +
            std::to_string(table.number(table.column("time"))) + ' ';
  }
  return rows;
}

TEST(csv, reads_the_same_however_it_was_saved) {
  for (const char* text :
       {"name,time\na,1.5\nb,2000", "\xEF\xBB\xBFName,TIME\r\na,1.5\r\n\r\n,\r\nb,2e3\r\n",
        "sep=;\nname;time\na;1,5\nb;2.000,0\n", "My \"title\n\ntime\tname\t\n1.5\ta\t\n2000\tb\n",
        "# name, time\n \"a\" , \"1,5\"\n# note, more\nname,time\nb,\"2,000.0\"\n"}) {
    EXPECT_EQ(rows_of(text), "a=1.500000 b=2000.000000 ") << text;
  }
}

TEST(csv, blanks_may_separate_cells) {
  csv_reader table("run 7\n# x y z\n 1   2 3 \n", "t.csv", {"x", "y", "z"});
  ASSERT_TRUE(table.next());
  EXPECT_EQ(table.number(table.column("z")), 3);
}

TEST(csv, a_refusal_names_the_line) {
  const auto refused = [](const char* text) { return refusal([&] { rows_of(text); }); };
  EXPECT_TRUE(has(refused("name,time\n\"a\nb\",1\nc,x\n"), "t.csv:4: column time: \"x\""));
  EXPECT_TRUE(has(refused("name,time\na,1,5\n"), "t.csv:2: 3 values for 2 columns"));
  EXPECT_TRUE(has(refused("name,time\na,\"1,500\"\n"), "decimal comma or a thousands mark"));
  EXPECT_TRUE(has(refused("name,time\n\"a,1\n"), "t.csv:2: a quoted cell"));
  EXPECT_TRUE(has(refused("name,time\na"), "cut short"));
  EXPECT_TRUE(has(refused("title\nname,tim\n"), "t.csv:2: no column is named time"));
  EXPECT_TRUE(has(refused("name,time,Time\n"), "two columns"));
  EXPECT_TRUE(has(refused(""), "empty"));
}

TEST(csv, any_quoted_text_comes_back_and_any_bytes_are_read_or_refused) {
  std::mt19937 random(1);
  const std::string letters = "a1,;.\"\n\t #";
  for (int trial = 0; trial < 2000; ++trial) {
    std::string noise;
    std::string quoted;
    for (auto left = random() % 12; left > 0; --left) {
      noise += letters[random() % letters.size()];
      quoted.append(noise.back() == '"' ? 2 : 1, noise.back());
    }
    EXPECT_EQ(rows_of("name,time\n\"<" + quoted + ">\",1\n"), '<' + noise + ">=1.000000 ");
    try {
      rows_of("name,time\n" + noise);
    } catch (const input_error& problem) {
      EXPECT_TRUE(has(problem.what(), "t.csv:"));
    }
  }
}

}  // namespace
}  // namespace flagrace::testing
