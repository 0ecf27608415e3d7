#pragma once

// The stored name of every field, once, for the reader and the writer alike. Stored runs open for
// ever: fields may be added here, but never renamed or given another meaning.
//
// `field(name, member)` may be absent from a file; `field.required(name, member)` may not.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "results/data/records.hpp"
#include "results/data/run_info.hpp"

namespace flagrace::results {

/// The `type` of each alternative of `record`, in order.
inline constexpr std::array<std::string_view, std::variant_size_v<record>> record_types{
    "build", "check", "sample", "block_end", "frames", "note", "run_end", "method", "confirmation"};

/// Follows the lines that were copied from a shard: its first `bytes` are now in samples.jsonl.
struct merge_mark {
  static constexpr std::string_view type = "merged";

  std::string file;
  std::uint64_t bytes = 0;
  /// Of the start of the shard, to tell it from a later file of the same name.
  std::string hash;
  /// Whether those bytes reach the shard's `run_end`.
  bool is_complete = false;
};

/// `Type`, const or not.
template <class Value, class Type>
concept is = std::is_same_v<std::remove_const_t<Value>, Type>;

void describe(auto& field, is<merge_mark> auto& it) {
  field.required("file", it.file);
  field.required("bytes", it.bytes);
  field("hash", it.hash);
  field("complete", it.is_complete);
}

void describe(auto& field, is<build_record> auto& it) {
  field("module", it.module);
  field.required("variant", it.variant);
  field("machine", it.machine);
  field.required("status", it.outcome);
  field("reason", it.reason);
  field("seconds", it.seconds);
  field("cached", it.was_cached);
  field("code_bytes", it.code_bytes);
  field("code_hash", it.code_hash);
  field("device_code_hash", it.device_code_hash);
  field("compile_lines", it.compile_lines);
  field("log", it.log);
  field("fingerprints", it.fingerprints);
}

void describe(auto& field, is<finding> auto& it) {
  field("subject", it.subject);
  field("figures", it.figures);
  field("histogram_of", it.histogram_of);
  field("low", it.low);
  field("high", it.high);
  field("counts", it.counts);
}

void describe(auto& field, is<check_record> auto& it) {
  field.required("workload", it.workload);
  field.required("variant", it.variant);
  field("machine", it.machine);
  field.required("status", it.outcome);
  field("reason", it.reason);
  field("checked", it.checked);
  field("max_error", it.max_error);
  field("precise_error", it.precise_error);
  field("caveat", it.caveat);
  field("findings", it.findings);
  field("log", it.log);
}

void describe(auto& field, is<sample_record> auto& it) {
  field.required("workload", it.workload);
  field.required("timer", it.timer);
  field.required("variant", it.variant);
  field("machine", it.machine);
  field("pass", it.purpose);
  field.required("block", it.block);
  field("round", it.round);
  field("layout", it.layout);
  field("worker", it.worker);
  field("first_item", it.first_item);
  field("items", it.items);
  field("real_ns", it.real_ns);
  field("cpu_ns", it.cpu_ns);
  field("gpu_ns", it.gpu_ns);
  field("preempted_ns", it.preempted_ns);
  field("throttled", it.is_throttled);
  field("working_set_bytes", it.memory.working_set_bytes);
  field("dedicated_bytes", it.memory.dedicated_bytes);
  field("shared_bytes", it.memory.shared_bytes);
  field("counters", it.counters);
}

void describe(auto& field, is<block_end_record> auto& it) {
  field("workload", it.workload);
  field("machine", it.machine);
  field.required("block", it.block);
  field("seconds", it.seconds);
  field("time", it.time);
  field("method", it.method);
}

void describe(auto& field, is<method_record> auto& it) {
  field.required("workload", it.workload);
  field("machine", it.machine);
  field.required("method", it.method);
  field("reason", it.reason);
  field("replaces", it.replaces);
  field.required("serial", it.is_serial);
  field.required("pinned", it.is_pinned);
  field("turn_seconds", it.turn_seconds);
  field("rounds", it.rounds);
  field("most_entrants", it.most_entrants);
}

void describe(auto& field, is<confirmation_record> auto& it) {
  field.required("workload", it.workload);
  field("machine", it.machine);
  field.required("variant", it.variant);
  field.required("baseline", it.baseline);
  field.required("outcome", it.outcome);
  field("method", it.method);
  field("raced_speedup", it.raced_speedup);
  field.required("speedup", it.speedup);
  field("low", it.low);
  field("high", it.high);
  field("runs", it.runs);
}

void describe(auto& field, is<frames_record> auto& it) {
  field.required("workload", it.workload);
  field.required("timer", it.timer);
  field.required("variant", it.variant);
  field("machine", it.machine);
  field("real_ns", it.real_ns);
  field("gpu_ns", it.gpu_ns);
}

void describe(auto& field, is<note_record> auto& it) {
  field("workload", it.workload);
  field("machine", it.machine);
  field.required("text", it.text);
}

void describe(auto& field, is<run_end_record> auto& it) { field("machine", it.machine); }

void describe(auto& field, is<machine_info> auto& it) {
  field.required("name", it.name);
  field("cpu", it.cpu);
  field("isa", it.isa);
  field("system", it.system);
  field("cores", it.cores);
  field("peak_gflops", it.peak_gflops);
  field("details", it.details);
}

void describe(auto& field, is<handover> auto& it) {
  field("cxx", it.cxx);
  field("cc", it.cc);
  field("ar", it.ar);
  field("ranlib", it.ranlib);
  field("clang", it.is_clang);
  field("cxx_flags", it.cxx_flags);
  field("c_flags", it.c_flags);
  field("link_flags", it.link_flags);
  field("libraries", it.libraries);
  field("ndebug", it.has_ndebug);
  field("lane_headers", it.needs_lane_headers);
  field("configure_args", it.configure_args);
  field("profile", it.profile);
  field("profile_by_path", it.is_profile_by_path);
  field("build", it.build_line);
  field("run", it.run_line);
}

void describe(auto& field, is<file_flags> auto& it) {
  field.required("match", it.match);
  field("flags", it.flags);
}

void describe(auto& field, is<variant_info> auto& it) {
  field.required("name", it.name);
  field("backend", it.backend);
  field("compiler", it.compiler);
  field("flags", it.flags);
  field("cuda_flags", it.cuda_flags);
  field("revision", it.revision);
  field("pgo", it.pgo);
  field("peer", it.is_peer);
  field("isa", it.isa);
  field("native", it.is_native);
  field("fast_math", it.is_fast_math);
  field("defines", it.defines);
  field("configure_args", it.configure_args);
  field("env", it.env);
  field("gpu", it.gpu);
  field("extensions", it.extensions);
  field("project_flags", it.project_flags);
  field("commit", it.commit);
  field("handover", it.handover);
  field("file_flags", it.file_flags);
  field("precision", it.precision);
  field("emulated", it.is_emulated);
}

void describe(auto& field, is<layer_info> auto& it) {
  field.required("name", it.name);
  field("holds", it.holds);
  field("flop", it.flop);
}

void describe(auto& field, is<workload_info> auto& it) {
  field.required("name", it.name);
  field("kernel", it.kernel);
  field("input", it.input);
  field("params", it.params);
  field("item_unit", it.item_unit);
  field("main_timer", it.main_timer);
  field("items", it.items);
  field("work", it.work);
  field("layers", it.layers);
  field("frame_budget_ns", it.frame_budget_ns);
  field("real_time_only", it.is_real_time_only);
  field("rate_units", it.rate_units);
}

void describe(auto& field, is<verdict_rules> auto& it) {
  field("baseline", it.baseline);
  field("margin", it.margin);
  field("metric", it.decided_by);
  field("timer", it.timer);
  field("layouts", it.layouts);
  field("fail_if_slower", it.fail_if_slower);
  field("fail_if_unsure", it.fail_if_unsure);
}

void describe(auto& field, is<search_step> auto& it) {
  field("seconds", it.seconds);
  field("variant", it.variant);
  field("speedup", it.speedup);
}

void describe(auto& field, is<flag_worth> auto& it) {
  field.required("flags", it.flags);
  field("instead", it.instead);
  field("kept", it.is_kept);
  field("tested", it.is_tested);
  field("speedup", it.speedup);
  field("low", it.low);
  field("high", it.high);
  field("reason", it.reason);
}

void describe(auto& field, is<search_info> auto& it) {
  field("variant", it.variant);
  field("steps", it.steps);
  field("flags", it.flags);
  field("built", it.built);
  field("timed", it.timed);
  field("seconds", it.seconds);
  field("rejected", it.rejected);
  field("notes", it.notes);
}

void describe(auto& field, is<run_info> auto& it) {
  field("flagrace_version", it.flagrace_version);
  field("name", it.name);
  field("started", it.started);
  field("command_line", it.command_line);
  field("working_directory", it.working_directory);
  field("matrix", it.matrix);
  field("matrix_folder", it.matrix_folder);
  field("cache_folder", it.cache_folder);
  field("common_flags", it.common_flags);
  field("seed", it.seed);
  field("budget_seconds", it.budget_seconds);
  field("rules", it.rules);
  field("meta", it.meta);
  field("machines", it.machines);
  field("compilers", it.compilers);
  field("libraries", it.libraries);
  field("variants", it.variants);
  field("workloads", it.workloads);
  field("fingerprints", it.fingerprints);
  field("search", it.search);
  field("explanation", it.explanation);
}

}  // namespace flagrace::results
