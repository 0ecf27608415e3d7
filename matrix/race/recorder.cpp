#include "matrix/race/recorder.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>

namespace flagrace::matrix {

using namespace results;

recorder::recorder(fs::path folder, const fs::path& file, std::string machine, progress& report,
                   std::function<void()> before_fault)
    : folder_(std::move(folder)),
      logs_(file.has_parent_path() ? file.parent_path() / file.stem() / "logs" : "logs"),
      machine_(std::move(machine)),
      report_(report),
      before_fault_(std::move(before_fault)),
      log_(folder_ / file) {
  std::map<std::int64_t, readings> open_blocks;
  read_records(folder_ / file, [&](const record& entry) {
    remember(entry);
    if (const auto* sample = std::get_if<sample_record>(&entry)) {
      open_blocks[sample->block].push_back(*sample);
      next_block_ = std::max(next_block_, sample->block + 1);
    } else if (const auto* end = std::get_if<block_end_record>(&entry)) {
      earlier_blocks_[end->workload].push_back(std::exchange(open_blocks[end->block], {}));
      earlier_seconds_[end->workload] += end->seconds;
      next_block_ = std::max(next_block_, end->block + 1);
    } else if (const auto* method = std::get_if<method_record>(&entry);
               method && method->replaces) {
      std::erase_if(earlier_blocks_[method->workload], [](const readings& block) {
        return !block.empty() && block.front().purpose == pass::race;
      });
    }
  });
}

void recorder::remember(const record& entry) {
  if (const auto* build = std::get_if<build_record>(&entry)) {
    const bool is_first = builds_.insert_or_assign({build->module, build->variant}, *build).second;
    if (is_first) return;
    for (const auto& [which, check] : checks_) {
      if (which.second == build->variant && check.outcome != status::ok)
        outdated_checks_.insert(which);
    }
  } else if (const auto* check = std::get_if<check_record>(&entry)) {
    checks_[{check->workload, check->variant}] = *check;
    outdated_checks_.erase({check->workload, check->variant});
  } else if (const auto* frames = std::get_if<frames_record>(&entry)) {
    frames_.insert({frames->workload, frames->variant});
  } else if (const auto* note = std::get_if<note_record>(&entry)) {
    notes_.insert({note->workload, note->text});
  } else if (const auto* method = std::get_if<method_record>(&entry)) {
    methods_[method->workload] = *method;
  } else if (const auto* confirmation = std::get_if<confirmation_record>(&entry)) {
    if (confirmation->outcome != agreement::contradicted) confirmed_.insert(confirmation->workload);
  } else if (const auto* end = std::get_if<block_end_record>(&entry); end && end->method) {
    confirmed_.erase(end->workload);
  }
}

void recorder::add(const record& entry) {
  log_.append(entry);
  remember(entry);
}

std::string recorder::save_log(const std::string& name, const std::string& text) const {
  if (text.empty()) return {};
  std::string path = logs_ / (file_safe(name) + ".log");
  // A compiler's first words tell most, and a program's last.
  constexpr std::size_t end_bytes = std::size_t{128} << 10;
  write_file(folder_ / path,
             text.size() <= 2 * end_bytes
                 ? text
                 : fmt::format("{}\n[{} bytes are left out here]\n{}", text.substr(0, end_bytes),
                               text.size() - 2 * end_bytes, text.substr(text.size() - end_bytes)));
  return path;
}

void recorder::add_build(build_record record, const std::string& log) {
  record.machine = machine_;
  record.log = save_log(fmt::format("build {} {}", record.module, record.variant), log);
  add(record);
}

void recorder::add_check(check_record record, const std::string& log) {
  if (record.outcome != status::ok) before_fault_();
  record.machine = machine_;
  if (!log.empty())
    record.log = save_log(fmt::format("{} {}", record.workload, record.variant), log);
  add(record);
}

void recorder::add_fault(const workload& work, const variant& which, const variant_fault& fault) {
  report_.detail(fmt::format("{} on {}: {}", which.name, work.info.name, fault.what()));
  add_check({.workload = work.info.name,
             .variant = which.name,
             .outcome = fault.outcome,
             .reason = fault.what()},
            fault.log);
}

void recorder::add_sample(sample_record& sample) {
  sample.machine = machine_;
  log_.append(sample);
}

void recorder::add_frames(frames_record frames) {
  frames.machine = machine_;
  add(frames);
}

void recorder::add_method(method_record method) {
  method.machine = machine_;
  add(method);
}

void recorder::add_confirmation(confirmation_record confirmation) {
  confirmation.machine = machine_;
  add(confirmation);
}

void recorder::add_note(const std::string& workload_name, const std::string& text) {
  if (notes_.contains({workload_name, text})) return;
  report_.warn(workload_name.empty() ? text : fmt::format("{}: {}", workload_name, text));
  add(note_record{workload_name, machine_, text});
}

void recorder::end_run() { add(run_end_record{machine_}); }

void recorder::end_block(const workload& work, std::int64_t block, double seconds,
                         std::optional<race_method> method) {
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  add(block_end_record{work.info.name, machine_, block, seconds, time.count(), method});
}

const build_record* recorder::build_of(const std::string& module,
                                       const std::string& variant_name) const {
  const auto found = builds_.find({module, variant_name});
  return found != builds_.end() ? &found->second : nullptr;
}

const check_record* recorder::check_of(const workload& work, const variant& which) const {
  const auto found = checks_.find({work.info.name, which.name});
  return found != checks_.end() ? &found->second : nullptr;
}

bool recorder::is_ok(const workload& work, const variant& which) const {
  const check_record* check = check_of(work, which);
  return check != nullptr && check->outcome == status::ok;
}

bool recorder::is_older_than_build(const workload& work, const variant& which) const {
  return outdated_checks_.contains({work.info.name, which.name});
}

const method_record* recorder::method_of(const workload& work) const {
  const auto found = methods_.find(work.info.name);
  return found != methods_.end() ? &found->second : nullptr;
}

bool recorder::has_frames(const workload& work, const variant& which) const {
  return frames_.contains({work.info.name, which.name});
}

double recorder::earlier_seconds() const {
  double seconds = 0;
  for (const auto& entry : earlier_seconds_) seconds += entry.second;
  return seconds;
}

std::vector<readings> recorder::take_earlier_blocks(const workload& work) {
  return std::exchange(earlier_blocks_[work.info.name], {});
}

}  // namespace flagrace::matrix
