#include "matrix/race/turns.hpp"

#include <unistd.h>

#include "matrix/subjects/runner/timed_program.hpp"
#include "tests/testing.hpp"

namespace flagrace::matrix {
namespace {

class turns : public ::testing::Test {
 protected:
  plain_run shell(const std::string& line) const {
    return {.call = {{"/bin/sh", "-c", line}, folder.path()},
            .read = [](const finished_run& run) -> readings {
              if (!run.problem.empty()) throw variant_fault(run.problem);
              return {{.real_ns = run.real_ns}};
            }};
  }

  /// Appends its letter to one file, many times over.
  plain_run writer(char letter) const {
    return shell(std::string("i=0; while [ $((i += 1)) -le 40000 ]; do printf ") + letter +
                 "; done >> letters");
  }

  scratch_folder folder;
};

TEST_F(turns, a_pause_stops_children_that_have_left_the_group_and_is_no_part_of_the_real_time) {
  timed_program running(shell("setsid -w sh -c 'until [ -e done ]; do echo; done >> log'; true"),
                        {});
  while (read_start(folder / "log").empty()) ASSERT_TRUE(running.run_for(0.01));
  running.pause();
  const auto size = fs::file_size(folder / "log");
  ::usleep(200'000);
  EXPECT_EQ(fs::file_size(folder / "log"), size);
  write_file(folder / "done", "");
  const finished_run run = running.finish();
  EXPECT_EQ(run.problem, "");
  EXPECT_TRUE(run.was_paused);
  EXPECT_GE(run.lived_ns - run.real_ns, 2e8);
  EXPECT_GT(run.helpers_ns, 0);
}

TEST_F(turns, the_time_limit_counts_only_the_turns) {
  timed_program running(shell("until [ -e done ]; do :; done"), {.timeout_seconds = 1});
  running.run_for(0.01);
  running.pause();
  ::usleep(1'100'000);
  EXPECT_TRUE(running.run_for(0.01));
  EXPECT_THROW(running.finish(), variant_fault);
}

TEST_F(turns, programs_alternate_and_each_does_all_its_work_whatever_becomes_of_another) {
  std::vector<turn_taker> takers = {
      {writer('a'), 2e-3}, {shell("exit 3"), 2e-3}, {writer('b'), 2e-3}};
  take_turns(takers, {});
  const std::string letters = read_file(folder / "letters");
  EXPECT_EQ(std::count(letters.begin(), letters.end(), 'a'), 40000);
  EXPECT_EQ(std::count(letters.begin(), letters.end(), 'b'), 40000);
  EXPECT_TRUE(contains(letters, "ab") && contains(letters, "ba"));
  EXPECT_TRUE(testing::has(takers[1].fault.value().what(), "status 3"));
  EXPECT_GT(takers[2].expected.timed_seconds, 0);
}

TEST(pace, the_untimed_part_of_a_run_is_its_lead_unless_it_is_nearly_all) {
  const pace usual = pace_of({.real_ns = 1e9}, {{.real_ns = 7e8}});
  EXPECT_NEAR(usual.lead_seconds, 0.3, 1e-9);
  EXPECT_NEAR(usual.timed_seconds, 0.7, 1e-9);
  EXPECT_EQ(pace_of({.real_ns = 1e9}, {{.real_ns = 1e6}}).lead_seconds, 0);
}

}  // namespace
}  // namespace flagrace::matrix
