#include "tests/matrix/subjects/source/user_files.hpp"

#include "results/data/run_folder.hpp"
#include "support/hash.hpp"
#include "support/system/file_lock.hpp"
#include "support/words.hpp"

namespace flagrace::testing {

user_files::user_files(std::initializer_list<std::pair<std::string, std::string>> files) {
  std::string all;
  for (const auto& [name, text] : files) all += name + text;
  folder_ = build_path("tests/user files") / ("it's \"$HOME\" " + hash_of(all).substr(0, 8));
  fs::create_directories(folder_);
  file_lock lock(folder_ / "lock");
  lock.lock();
  for (const auto& [name, text] : files) {
    if (!fs::exists(folder_ / name)) write_file(folder_ / name, text);
  }
}

void user_files::run(strings arguments) {
  run_folder = runs_ / std::to_string(++count_);
  arguments.insert(arguments.begin(), "run");
  append(arguments, {"--budget", "10ms", "--out", run_folder});
  last = call(arguments);
}

results::summary user_files::race(strings arguments) {
  run(std::move(arguments));
  EXPECT_LT(last.status, 2) << last.err;
  return tables_of(run_folder);
}

std::string user_files::refusal_of(strings arguments) {
  run(std::move(arguments));
  EXPECT_TRUE(exits_with(2, last));
  return last.err;
}

results::build_record build_of(const fs::path& run_folder, std::string_view variant) {
  results::build_record found;
  results::read_records(run_folder / results::samples_file, [&](const results::record& entry) {
    const auto* build = std::get_if<results::build_record>(&entry);
    if (build != nullptr && build->variant == variant) found = *build;
  });
  EXPECT_EQ(found.variant, variant);
  return found;
}

}  // namespace flagrace::testing
