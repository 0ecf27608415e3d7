#include "results/data/run_folder.hpp"

#include <sys/resource.h>

#include <csignal>
#include <set>

#include "results/data/encode.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

std::string lines_of(const std::vector<record>& records) {
  std::string text;
  for (const record& entry : records) text += encode_line(entry);
  return text;
}

std::vector<record> records_in(const fs::path& file) {
  std::vector<record> records;
  read_records(file, [&](const record& entry) { records.push_back(entry); });
  return records;
}

fake_run finished_run(int blocks, std::uint64_t seed = 1) {
  fake_run run(noisy, seed);
  run.race("w", {{"a", 100}, {"b", 50}}, blocks);
  run.records.emplace_back(run_end_record{"node1"});
  return run;
}

class run_folder : public ::testing::Test {
 protected:
  void store(const fake_run& run) {
    write_run_info(folder.path(), run.info);
    sample_log log(samples);
    for (const record& entry : run.records) log.append(entry);
  }

  summary stored() const { return summarize(load_run(folder.path())); }

  scratch_folder folder;
  fs::path samples = folder / samples_file;
};

TEST_F(run_folder, gives_the_same_bytes_as_the_run_in_memory) {
  const fake_run run = finished_run(12);
  store(run);
  EXPECT_EQ(print_json(stored()), print_json(run.summarize()));
}

TEST_F(run_folder, text_that_is_not_utf8_and_numbers_that_are_not_finite_stay_readable) {
  check_record check{"w", "a", "m", status::wrong, "bad \xff\n\"byte\""};
  check.findings = {{"K0s", {{"purity", unmeasured}, {"found", 3}}}};
  sample_log(samples).append(check);
  const auto back = std::get<check_record>(records_in(samples).at(0));
  EXPECT_EQ(back.reason, "bad \xEF\xBF\xBD\n\"byte\"");
  EXPECT_EQ(back.findings.at(0).figures.at(1), (std::pair<std::string, double>("found", 3)));
}

TEST_F(run_folder, a_kill_at_any_byte_loses_no_whole_record) {
  const std::string text = lines_of(finished_run(1).records);
  const record next = note_record{.text = "resumed"};
  for (std::size_t size = 0; size <= 700; ++size) {
    write_file(samples, text.substr(0, size));
    // A record is whole once only its line end is missing.
    const std::string whole = text.substr(0, text.rfind('\n', size) + 1);
    ASSERT_EQ(lines_of(records_in(samples)), whole) << size;
    sample_log(samples).append(next);
    ASSERT_EQ(read_file(samples), whole + encode_line(next)) << size;
  }
}

TEST_F(run_folder, only_ended_blocks_count_and_a_run_without_its_end_says_so) {
  fake_run run = finished_run(12);
  run.records.pop_back();
  run.add_block("w", {{"a", 1e9}, {"b", 1}});
  run.records.pop_back();
  store(run);
  EXPECT_EQ(row_of(stored(), "a").blocks, 12U);
  EXPECT_LT(got(got(row_of(stored(), "a").real_ns).max), 1e4);
  EXPECT_TRUE(has(print_console(stored()), "This run is partial"));
  sample_log(samples).append(run_end_record{});
  EXPECT_FALSE(stored().is_partial);
}

TEST_F(run_folder, a_full_disk_is_an_error_and_leaves_the_file_whole) {
  store(finished_run(1));
  const std::string before = read_file(samples);
  sample_log log(samples);
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{before.size() + 10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string remedy;
  try {
    log.append(note_record{.text = "more than ten bytes"});
  } catch (const error& problem) {
    remedy = problem.remedy();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(has(remedy, "free some space"));
  EXPECT_EQ(read_file(samples), before);
}

TEST_F(run_folder, passes_over_unknown_types_fields_and_passes_and_an_editors_habits) {
  write_file(
      samples,
      "\xEF\xBB\xBF{\"type\":\"weather\",\"text\":[1]}\r\n\r\n"
      R"({"type":"sample","pass":"power","workload":"w","timer":"t","variant":"v","block":0})"
      "\r\n{\"type\":\"note\",\"colour\":{\"of\":1},\"text\":\"kept\"}\r\n");
  EXPECT_EQ(lines_of(records_in(samples)), encode_line(note_record{.text = "kept"}));
}

TEST_F(run_folder, lines_that_end_in_cr_alone_are_read_and_kept_by_a_resumed_run) {
  const std::string text = lines_of(finished_run(1).records);
  const record next = note_record{.text = "resumed"};
  write_file(samples, join(split(text, "\n"), "\r") + '\r');
  EXPECT_EQ(lines_of(records_in(samples)), text);
  sample_log(samples).append(next);
  EXPECT_EQ(lines_of(records_in(samples)), text + encode_line(next));
}

TEST_F(run_folder, reads_a_line_longer_than_its_buffer) {
  sample_log(samples).append(
      frames_record{"w", "t", "v", "m", std::vector<double>(150'000, 1234.5678)});
  EXPECT_EQ(std::get<frames_record>(records_in(samples).at(0)).real_ns.size(), 150'000U);
}

TEST_F(run_folder, damage_is_refused_with_its_place) {
  const auto refusal_of = [&](const std::string& line) {
    write_file(samples, "{\"type\":\"run_end\"}\n" + line + "\n");
    return refusal([&] { records_in(samples); });
  };
  EXPECT_TRUE(has(refusal_of("{\"type\":"), "samples.jsonl:2: not a JSON object"));
  EXPECT_TRUE(has(refusal_of(std::string(5000, '[') + std::string(5000, ']')), ":2: not a JSON"));
  EXPECT_TRUE(has(refusal_of(R"({"type":"block_end"})"), ":2: \"block\" is missing"));
  EXPECT_TRUE(has(refusal_of(R"({"type":"block_end","block":"x"})"), "\"block\" has a value of"));
  EXPECT_TRUE(has(refusal([&] { load_run(folder.path()); }), "not a run folder"));
  write_file(folder / run_info_file, R"({"format_version": 2, "variants": 7})");
  EXPECT_TRUE(has(refusal([&] { load_run(folder.path()); }), "version 2 is newer"));
  write_file(folder / run_info_file, R"({"format_version": 1, "name)");
  EXPECT_TRUE(has(refusal([&] { load_run(folder.path()); }), "run.json: not a JSON object"));
}

TEST_F(run_folder, any_changed_byte_is_refused_or_printed) {
  const fs::path fixture = source_path("tests/results/data/format-1");
  fs::copy_file(fixture / run_info_file, folder / run_info_file);
  const std::string text = read_file(fixture / samples_file);
  std::mt19937_64 random(1);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string damaged = text;
    damaged[random() % text.size()] = "0-9e\"x"[random() % 6];
    write_file(samples, damaged);
    try {
      EXPECT_TRUE(print_console(stored()).ends_with(".\n"));
    } catch (const input_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 30);
  EXPECT_LT(refused, 270);
}

TEST_F(run_folder, merging_shards_at_any_moment_counts_each_block_once) {
  write_run_info(folder.path(), finished_run(1).info);
  const strings shards{lines_of(finished_run(5, 1).records), lines_of(finished_run(7, 2).records)};
  std::mt19937_64 random(3);
  std::vector<std::size_t> written(2);
  while (written[0] < shards[0].size() || written[1] < shards[1].size()) {
    for (std::size_t at = 0; at < shards.size(); ++at) {
      written[at] = std::min<std::size_t>(written[at] + random() % 1500, shards[at].size());
      write_file(folder / shards_folder / (std::to_string(at) + ".jsonl"),
                 shards[at].substr(0, written[at]));
    }
    const measurements before = load_run(folder.path());
    merge_shards(folder.path());
    const measurements after = load_run(folder.path());
    ASSERT_EQ(after.blocks.size(), before.blocks.size());
    ASSERT_EQ(after.is_partial, before.is_partial);
  }
  const std::string merged = read_file(samples);
  merge_shards(folder.path());
  EXPECT_EQ(read_file(samples), merged);
  std::set<std::int64_t> numbers;
  for (const record& entry : records_in(samples)) {
    if (const auto* end = std::get_if<block_end_record>(&entry)) numbers.insert(end->block);
  }
  EXPECT_EQ(numbers.size(), 12U);
  fs::remove_all(folder / shards_folder);
  EXPECT_EQ(row_of(stored(), "b").samples, 12U * 4);
  EXPECT_FALSE(stored().is_partial);
}

TEST_F(run_folder, one_unfinished_shard_makes_the_run_partial) {
  fake_run lost = finished_run(3, 2);
  lost.records.pop_back();
  write_run_info(folder.path(), lost.info);
  write_file(folder / "shards/0.jsonl", lines_of(lost.records));
  write_file(folder / "shards/1.jsonl", lines_of(finished_run(3).records));
  EXPECT_TRUE(stored().is_partial);
  merge_shards(folder.path());
  EXPECT_TRUE(stored().is_partial);
  sample_log(folder / "shards/0.jsonl").append(run_end_record{});
  EXPECT_FALSE(stored().is_partial);
}

// The files in format-1 are never to be changed: they stand for the runs that people have stored.
TEST(format_1, opens_for_ever) {
  const summary results = summarize(load_run(source_path("tests/results/data/format-1")));
  EXPECT_FALSE(results.is_partial);
  EXPECT_EQ(results.rankings.at(0).leaders, strings{"vc g++ -O3"});
  const row& fast = row_of(results, "vc g++ -O3");
  EXPECT_EQ(fast.blocks, 3U);
  EXPECT_DOUBLE_EQ(got(fast.real_ns).mean, 250);
  EXPECT_DOUBLE_EQ(got(fast.cpu_ns).mean, 240);
  EXPECT_DOUBLE_EQ(got(fast.speedup).value, 4);
  EXPECT_EQ(got(fast.frames).share_over_budget, 0.5);
  EXPECT_EQ(row_of(results, "cuda g++ -O3").outcome, status::skipped);
}

TEST(format_1, has_no_field_that_reading_and_writing_would_lose) {
  const fs::path fixture = source_path("tests/results/data/format-1");
  const auto expect_fields = [](const std::string& stored, const std::string& rewritten) {
    for (const std::string& field : split(stored, ",{}[]\n")) EXPECT_TRUE(has(rewritten, field));
  };
  expect_fields(read_file(fixture / run_info_file), encode_run_info(read_run_info(fixture)));
  expect_fields(read_file(fixture / samples_file), lines_of(records_in(fixture / samples_file)));
}

}  // namespace
}  // namespace flagrace::testing
