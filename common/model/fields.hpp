#pragma once

#include <concepts>

#include "common/model/facts.hpp"

// The fields of each stored record, which give its columns in the store and its serialized form.
//
// The names are those of the columns, and never change. Records that are nested in a column or a
// message go by the order of their fields, so new ones come last.
namespace assay {

template <class Type, class Record>
concept Is = std::same_as<std::remove_const_t<Type>, Record>;

// clang-format off
void for_each_field(Is<Sample> auto& r, auto&& f) { f("step", r.step); f("value", r.value); }
void for_each_field(Is<RunId> auto& r, auto&& f) { f("trial", r.trial); f("repeat", r.repeat); }

void for_each_field(Is<ProcessIdentity> auto& r, auto&& f) {
  f("host", r.host); f("boot", r.boot); f("pid_space", r.pid_space); f("pid", r.pid);
  f("start_ticks", r.start_ticks);
}

void for_each_field(Is<SeriesKind> auto& r, auto&& f) {
  f("source", r.source); f("preference", r.preference); f("unit", r.unit); f("scale", r.scale);
  f("may_change_series", r.may_change_series); f("may_change_unit", r.may_change_unit); f("rule", r.rule);
}

void for_each_field(Is<ReadingRule> auto& r, auto&& f) {
  f("text", r.text); f("below", r.below); f("column", r.column); f("pattern", r.pattern); f("nth", r.nth);
  f("of", r.of); f("takes_last", r.takes_last); f("takes_brackets", r.takes_brackets); f("step", r.step);
  f("step_follows", r.step_follows); f("is_exact", r.is_exact); f("except", r.except);
  f("copies", r.copies); f("after", r.after); f("until", r.until);
}

void for_each_field(Is<SeriesChoice> auto& r, auto&& f) {
  f("name", r.name); f("kind", r.kind); f("text", r.text); f("doubt", r.doubt); f("rule", r.rule);
  f("basis", r.basis); f("is_clear", r.is_clear); f("is_held_out", r.is_held_out); f("proposed", r.proposed);
}

void for_each_field(Is<Doubt> auto& r, auto&& f) {
  f("kind", r.kind); f("trials", r.trials); f("text", r.text); f("fix", r.fix);
}

void for_each_field(Is<StopOrder> auto& r, auto&& f) {
  f("reason", r.reason); f("step", r.step); f("value", r.value); f("threshold", r.threshold);
  f("state", r.state); f("cause", r.cause);
}

void for_each_field(Is<Share> auto& r, auto&& f) {
  f("cpus", r.cpus); f("memory_bytes", r.memory_bytes); f("gpus", r.gpus); f("devices", r.devices);
}

void for_each_field(Is<Usage> auto& r, auto&& f) {
  f("peak_memory", r.memory); f("peak_gpu_memory", r.gpu_memory); f("gpu_share", r.gpu_share);
  f("cpu_load", r.cpus);
}

// A trial's runs and events are records of their own.
void for_each_field(Is<TrialFacts> auto& r, auto&& f) {
  f("id", r.id); f("revision", r.revision); f("origin", r.origin); f("variant", r.variant);
  f("variant_key", r.variant_key); f("params", r.params); f("method", r.method);
  f("parent", r.parent); f("first_step", r.first_step);
}

void for_each_field(Is<RunFacts> auto& r, auto&& f) {
  f("seed", r.seed); f("fold", r.fold); f("is_retest", r.is_retest); f("folder", r.folder);
  f("is_late", r.is_late);
}

void for_each_field(Is<fact::Started> auto& r, auto&& f) {
  f("number", r.number); f("folder", r.folder); f("snapshot", r.snapshot); f("budget", r.budget);
  f("ends_at_rung", r.ends_at_rung); f("journaled", r.journaled); f("is_prefetched", r.is_prefetched);
}

void for_each_field(Is<fact::Ended> auto& r, auto&& f) {
  f("ending", r.ending); f("detail", r.detail); f("seconds", r.seconds); f("usage", r.usage);
  f("code", r.code); f("has_checkpoints", r.has_checkpoints);
  f("owns_metrics_csv", r.owns_metrics_csv); f("was_unwatched", r.was_unwatched);
  f("may_lack_last_report", r.may_lack_last_report); f("may_still_write", r.may_still_write);
  f("lacked", r.lacked); f("names_seen", r.names_seen); f("advice", r.advice);
  f("least_memory_bytes", r.least_memory_bytes); f("least_gpus", r.least_gpus); f("doubts", r.doubts);
  f("has_files", r.has_files);
}

void for_each_field(Is<fact::Timed> auto& r, auto&& f) { f("seconds", r.seconds); f("start_steps", r.start_steps); }
void for_each_field(Is<fact::Ordered> auto& r, auto&& f) {
  f("order", r.order); f("rivals", r.rivals); f("is_for_budget", r.is_for_budget);
}
void for_each_field(Is<fact::Granted> auto& r, auto&& f) { f("budget", r.budget); }
void for_each_field(Is<fact::Restarted> auto& r, auto&& f) { f("cause", r.cause); }
void for_each_field(Is<fact::Discarded> auto& r, auto&& f) { f("is_undone", r.is_undone); }

void for_each_field(Is<fact::Reread::Metric> auto& r, auto&& f) {
  f("name", r.name); f("kind", r.kind); f("first_point", r.first_point); f("end_point", r.end_point);
}
void for_each_field(Is<fact::Reread> auto& r, auto&& f) {
  f("training", r.training); f("metrics", r.metrics); f("doubts", r.doubts);
}

void for_each_field(Is<Edit> auto& r, auto&& f) {
  f("revision", r.revision); f("difference", r.difference); f("of_objective", r.of_objective);
  f("of_budget", r.of_budget); f("read_otherwise", r.read_otherwise);
  f("lower_max_steps", r.lower_max_steps);
}

void for_each_field(Is<Rank> auto& r, auto&& f) {
  f("executor", r.executor); f("slot", r.slot); f("received", r.received); f("port", r.port);
  f("is_open", r.is_open);
}

void for_each_field(Is<Attempt> auto& r, auto&& f) {
  f("id", r.id); f("run", r.run); f("number", r.number); f("ranks", r.ranks); f("budget", r.budget);
  f("checkpoint_source", r.checkpoint_source); f("cause", r.cause); f("ending", r.ending);
  f("detail", r.detail); f("started_at", r.started_at); f("ended_at", r.ended_at);
  f("shares", r.shares); f("may_still_write", r.may_still_write);
}

void for_each_field(Is<Executor> auto& r, auto&& f) {
  f("id", r.id); f("name", r.name); f("launcher", r.launcher); f("process", r.process);
  f("slots", r.slots); f("state", r.state); f("note", r.note); f("job", r.job); f("node", r.node);
  f("launched_at", r.launched_at); f("joined_at", r.joined_at); f("left_at", r.left_at);
  f("was_lost", r.was_lost); f("pool", r.pool); f("leader", r.leader);
  f("held_seconds", r.held_seconds);
}

void for_each_field(Is<Progress> auto& r, auto&& f) {
  f("state", r.state); f("note", r.note); f("epoch", r.epoch); f("commits", r.commits);
  f("seed", r.seed); f("counts", r.counts); f("total", r.total); f("best", r.best);
  f("last_attempt", r.last_attempt); f("last_executor", r.last_executor); f("seconds", r.seconds);
  f("steps", r.steps); f("series", r.series);
  f("bar", r.bar); f("run_seconds", r.run_seconds);
  f("gpu_seconds", r.gpu_seconds); f("allocated_gpu_seconds", r.allocated_gpu_seconds);
  f("discarded_seconds", r.discarded_seconds); f("discarded_gpu_seconds", r.discarded_gpu_seconds);
  f("last_event", r.last_event); f("edits", r.edits); f("is_derived", r.is_derived);
  f("leader", r.leader); f("finalists", r.finalists); f("short_trials", r.short_trials);
  f("cut_trials", r.cut_trials); f("doubts", r.doubts);
}
// clang-format on

struct FieldCounter {
  std::size_t count = 0;
  void operator()(const char* /*name*/, const auto& /*field*/) { ++count; }
};

template <class Type>
concept HasFieldList = requires(Type& record) { for_each_field(record, FieldCounter()); };

std::size_t count_fields(const HasFieldList auto& record) {
  FieldCounter counter;
  for_each_field(record, counter);
  return counter.count;
}

}  // namespace assay
