#include "results/data/run_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>
#include <utility>

#include "results/data/decode.hpp"
#include "results/data/encode.hpp"
#include "results/data/profiles.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"

namespace flagrace::results {
namespace {

[[noreturn]] void fail_to_change(const fs::path& file) {
  throw error(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)),
              "check the folder's permissions and free space");
}

/// What follows the last line end of a file of `size` bytes.
std::string unended_line(int descriptor, off_t size, const fs::path& file) {
  for (off_t length = 4096;; length *= 4) {
    const off_t from = std::max<off_t>(size - length, 0);
    std::string tail(static_cast<std::size_t>(size - from), '\0');
    if (::pread(descriptor, tail.data(), tail.size(), from) != size - from) fail_to_change(file);
    const std::size_t line_end = tail.find_last_of("\r\n");
    if (line_end != std::string::npos) return tail.substr(line_end + 1);
    if (from == 0) return tail;
  }
}

std::vector<fs::path> shard_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder / shards_folder, none)) {
    if (entry.path().extension() == ".jsonl") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string hash_of_start(const fs::path& shard, std::uint64_t bytes) {
  return hash_of(read_start(shard, std::min<std::uint64_t>(bytes, 1 << 20)));
}

/// By the shard's file name.
using merge_marks = std::map<std::string, merge_mark>;

/// How much of this very file is in samples.jsonl already.
merge_mark merged_part(const merge_marks& marks, const fs::path& shard) {
  const auto found = marks.find(shard.filename().string());
  if (found != marks.end() && found->second.hash == hash_of_start(shard, found->second.bytes)) {
    return found->second;
  }
  return {.file = shard.filename().string()};
}

/// A file is complete when no block follows its `run_end`.
void track_completion(const record& entry, bool& is_complete) {
  if (std::holds_alternative<run_end_record>(entry)) is_complete = true;
  if (std::holds_alternative<block_end_record>(entry)) is_complete = false;
}

/// One more than the highest block or worker number in the record.
std::int64_t numbers_used(const record* entry) {
  if (const auto* end = std::get_if<block_end_record>(entry)) return end->block + 1;
  const auto* sample = std::get_if<sample_record>(entry);
  return sample != nullptr ? std::max(sample->block, sample->worker.value_or(0)) + 1 : 0;
}

/// Renumbers into `out` the lines of `shard` that follow `mark`, and moves the mark. The samples of
/// a block that is still open are left for a later merge. Returns the next free block number.
std::int64_t copy_shard(const fs::path& shard, merge_mark& mark, std::int64_t offset,
                        std::string& out) {
  std::int64_t next_number = offset;
  std::string held_back;
  std::int64_t open_block = -1;
  read_lines(shard, mark.bytes, [&](const stored_line& line) {
    held_back += renumber_line(line.text, offset);
    next_number = std::max(next_number, offset + numbers_used(line.entry));
    if (line.entry == nullptr) return;
    track_completion(*line.entry, mark.is_complete);
    if (const auto* sample = std::get_if<sample_record>(line.entry)) open_block = sample->block;
    const auto* end = std::get_if<block_end_record>(line.entry);
    if (mark.is_complete || (end != nullptr && end->block == open_block)) open_block = -1;
    if (open_block >= 0) return;
    out += std::exchange(held_back, {});
    mark.bytes = line.end;
  });
  return next_number;
}

/// flagrace writes no such thing, so one of the two files was edited.
void note_unlisted_names(measurements& data) {
  std::set<std::string> listed;
  for (const variant_info& each : data.info.variants) listed.insert(each.name);
  for (const workload_info& each : data.info.workloads) listed.insert(each.name);
  if (data.info.variants.empty() || data.info.workloads.empty()) return;
  for (const auto& entry : data.measured) {
    for (const std::string& name : {entry.first.workload, entry.first.variant}) {
      if (listed.contains(name)) continue;
      return data.notes.push_back(
          {.text = fmt::format(R"(The samples name "{}", which run.json does not list.)", name)});
    }
  }
}

}  // namespace

bool is_run_folder(const fs::path& folder) {
  std::error_code absent;
  return fs::is_regular_file(folder / run_info_file, absent);
}

void write_run_info(const fs::path& folder, const run_info& info) {
  write_file(folder / run_info_file, encode_run_info(info));
}

run_info read_run_info(const fs::path& folder) {
  if (!is_run_folder(folder)) {
    throw input_error(fmt::format("{}: not a run folder: it has no run.json", folder.string()),
                      "name a folder that `flagrace run` wrote, such as one under flagrace-runs/");
  }
  const fs::path file = folder / run_info_file;
  return decode_run_info(decode_text(read_file(file, std::size_t{1} << 28)), file.string());
}

sample_log::sample_log(const fs::path& file) : path_(file) {
  std::error_code reported_by_open;
  fs::create_directories(file.parent_path(), reported_by_open);
  file_ = unique_fd(::open(file.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file_) fail_to_change(file);
  const off_t size = ::lseek(file_.get(), 0, SEEK_END);
  const std::string tail = size > 0 ? unended_line(file_.get(), size, file) : std::string();
  if (tail.empty()) return;
  if (is_json(tail)) {
    write_all(file_.get(), "\n", file);
  } else if (::ftruncate(file_.get(), size - static_cast<off_t>(tail.size())) != 0) {
    fail_to_change(file);
  }
}

void sample_log::append(const record& entry) {
  const off_t size = ::lseek(file_.get(), 0, SEEK_END);
  try {
    write_all(file_.get(), encode_line(entry), path_);
  } catch (const error&) {
    // Should this fail too, readers pass over the torn line and the next sample_log mends it.
    [[maybe_unused]] const int ignored = ::ftruncate(file_.get(), size);
    throw;
  }
}

void read_records(const fs::path& file, const std::function<void(const record&)>& visit) {
  read_lines(file, 0, [&](const stored_line& line) {
    if (line.entry != nullptr) visit(*line.entry);
  });
}

measurements load_run(const fs::path& folder) {
  run_info info = read_run_info(folder);
  for (variant_info& each : info.variants) {
    if (!each.handover || each.handover->profile.empty()) continue;
    each.handover->profile = fs::weakly_canonical(fs::absolute(folder) / each.handover->profile);
  }
  measurements_builder builder(std::move(info));
  merge_marks marks;
  bool is_complete = false;
  bool has_own_blocks = false;
  std::size_t unknown_lines = 0;
  read_lines(folder / samples_file, 0, [&](const stored_line& line) {
    if (line.mark != nullptr) {
      marks[line.mark->file] = *line.mark;
      has_own_blocks = false;
      builder.end_shard();
    } else if (line.entry != nullptr) {
      builder.add(*line.entry);
      track_completion(*line.entry, is_complete);
      has_own_blocks = has_own_blocks || std::holds_alternative<block_end_record>(*line.entry);
    } else {
      ++unknown_lines;
    }
  });
  for (const fs::path& shard : shard_files(folder)) {
    merge_mark mark = merged_part(marks, shard);
    builder.next_file();
    builder.end_shard();
    read_lines(shard, mark.bytes, [&](const stored_line& line) {
      if (line.entry == nullptr) return;
      builder.add(*line.entry);
      track_completion(*line.entry, mark.is_complete);
    });
    marks[mark.file] = mark;
  }
  measurements data = std::move(builder).finish();
  load_profiles(folder, data);
  note_unlisted_names(data);
  if (unknown_lines > 0) {
    data.notes.push_back({.text = fmt::format("Records of a type that this flagrace does not know "
                                              "were passed over in samples.jsonl: {}.",
                                              unknown_lines)});
  }
  data.is_partial = !is_complete && (has_own_blocks || marks.empty());
  for (const auto& shard : marks) data.is_partial = data.is_partial || !shard.second.is_complete;
  return data;
}

void merge_shards(const fs::path& folder) {
  merge_marks marks;
  std::int64_t next_number = 0;
  std::string merged;
  read_lines(folder / samples_file, 0, [&](const stored_line& line) {
    if (line.mark != nullptr) marks[line.mark->file] = *line.mark;
    next_number = std::max(next_number, numbers_used(line.entry));
    merged.append(line.text) += '\n';
  });
  const std::size_t size_before = merged.size();
  for (const fs::path& shard : shard_files(folder)) {
    merge_mark mark = merged_part(marks, shard);
    const std::uint64_t bytes_before = mark.bytes;
    next_number = copy_shard(shard, mark, next_number, merged);
    mark.hash = hash_of_start(shard, mark.bytes);
    if (mark.bytes > bytes_before) merged += encode_line(mark);
  }
  if (merged.size() > size_before) write_file(folder / samples_file, merged);
}

}  // namespace flagrace::results
