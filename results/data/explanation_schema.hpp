#pragma once

// The part of schema.hpp that is for an explanation.

#include "results/data/schema.hpp"

namespace flagrace::results {

void describe(auto& field, is<ratio> auto& it) {
  field("value", it.value);
  field("low", it.low);
  field("high", it.high);
}

void describe(auto& field, is<trial_note> auto& it) {
  field("build", it.build);
  field("outcome", it.outcome);
}

void describe(auto& field, is<blamed_function> auto& it) {
  field("name", it.name);
  field("place", it.place);
  field("callers", it.callers);
  field("may_be_callee", it.may_be_callee);
}

void describe(auto& field, is<sanitizer_report> auto& it) {
  field.required("lines", it.lines);
  field("in_blamed_code", it.is_in_blamed_code);
}

void describe(auto& field, is<repair_info> auto& it) {
  field("variant", it.variant);
  field("flags", it.flags);
  field("file_flags", it.file_flags);
  field("fault", it.fault);
  field("speedup", it.speedup);
  field("wrong_speedup", it.wrong_speedup);
  field("share_kept", it.share_kept);
}

void describe(auto& field, is<time_change> auto& it) {
  field("speedup", it.speedup);
  field("ns", it.ns);
  field("share", it.share);
}

void describe(auto& field, is<difference_share> auto& it) {
  field("name", it.name);
  field("alone", it.alone);
  field("last", it.last);
  field("fault", it.fault);
}

void describe(auto& field, is<function_times> auto& it) {
  field("name", it.name);
  field("against_ns", it.against_ns);
  field("variant_ns", it.variant_ns);
}

void describe(auto& field, is<listing_line> auto& it) {
  field("label", it.label);
  field("text", it.text);
  field("samples", it.samples);
}

void describe(auto& field, is<loop_advice> auto& it) {
  field("reason", it.reason);
  field("flags", it.flags);
  field("source_change", it.source_change);
}

void describe(auto& field, is<loop_listing> auto& it) {
  field("place", it.place);
  field("function", it.function);
  field("share", it.share);
  field("width", it.width);
  field("remark", it.remark);
  field("advice", it.advice);
  field("source", it.source);
  field("code", it.code);
}

void describe(auto& field, is<loop_pair> auto& it) {
  field("against", it.against);
  field("variant", it.variant);
}

void describe(auto& field, is<raced_advice> auto& it) {
  field("flags", it.flags);
  field("place", it.place);
  field("speedup", it.speedup);
  field("faster", it.is_faster);
  field("checked", it.is_checked);
  field("added_to", it.added_to);
  field("fault", it.fault);
}

void describe(auto& field, is<explanation> auto& it) {
  field("kind", it.kind);
  field("variant", it.variant);
  field("against", it.against);
  field("workload", it.workload);
  field("flags", it.flags);
  field("files", it.files);
  field("functions", it.functions);
  field("notes", it.notes);
  field("seconds", it.seconds);
  field("symptom", it.symptom);
  field("undo", it.undo);
  field("link_time", it.is_link_time);
  field("undefined", it.is_undefined);
  field("sanitizers", it.sanitizers);
  field("trials", it.trials);
  field("repair", it.repair);
  field("speedup", it.speedup);
  field("different", it.is_different);
  field("against_ns", it.against_ns);
  field("variant_ns", it.variant_ns);
  field("item_unit", it.item_unit);
  field("shares", it.shares);
  field("times", it.times);
  field("loops", it.loops);
  field("advice", it.advice);
}

}  // namespace flagrace::results
