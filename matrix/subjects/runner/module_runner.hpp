#pragma once

#include "matrix/subjects/runner/worker_process.hpp"

namespace flagrace::matrix {

/// An input in shared memory, prepared once and mapped by every worker. It needs no clean-up.
class shared_input {
 public:
  explicit shared_input(std::string_view bytes);
  int descriptor() const { return file_.get(); }

 private:
  unique_fd file_;
};

struct module_launch {
  fs::path module;
  const shared_input* input = nullptr;
  runner_options options;
  bool cold_cache = false;
  /// The worker's folder, by default our own, and what is added to its environment.
  fs::path directory;
  text_map environment;
};

/// A worker that has loaded a module with the interface of kernels/module.hpp.
class module_runner : public runner {
 public:
  explicit module_runner(const module_launch& launch);

  /// Starts the session, as every call but `time_phases` needs.
  void open();
  std::string output();
  /// Starts the session the long way, from the model's file, and times each phase.
  readings time_phases() { return worker_.ask_for_readings("phases"); }
  const text_map& facts() const { return worker_.facts(); }

  readings time(const slice& range) override { return worker_.ask_for_readings("slice", range); }
  readings time_layers(const slice& range) override {
    return worker_.ask_for_readings("layers", range);
  }
  results::frames_record time_frames(std::uint64_t count) override;
  std::uint64_t resident_bytes() const override { return worker_.resident_bytes(); }
  double gpu_bytes() override {
    return parse_number(worker_.ask({"gpu_bytes"}).at(0)[1]).value_or(0);
  }
  void finish() override { worker_.finish(); }

 private:
  worker_process worker_;
  bool cold_cache_;
};

}  // namespace flagrace::matrix
