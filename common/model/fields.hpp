#pragma once

#include <concepts>

#include "common/model/records.hpp"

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
  f("is_provisional", r.is_provisional);
}

void for_each_field(Is<SeriesChoice> auto& r, auto&& f) {
  f("name", r.name); f("kind", r.kind); f("text", r.text); f("doubt", r.doubt);
}

void for_each_field(Is<StopOrder> auto& r, auto&& f) {
  f("stop_reason", r.reason); f("stop_step", r.step); f("stop_value", r.value);
  f("stop_threshold", r.threshold); f("stop_state", r.state); f("stop_cause", r.cause);
}

void for_each_field(Is<Share> auto& r, auto&& f) {
  f("cpus", r.cpus); f("memory_bytes", r.memory_bytes); f("gpus", r.gpus); f("devices", r.devices);
}

void for_each_field(Is<Usage> auto& r, auto&& f) {
  f("peak_memory", r.memory); f("peak_gpu_memory", r.gpu_memory); f("gpu_share", r.gpu_share);
  f("cpu_load", r.cpus);
}

void for_each_field(Is<EarlierResult> auto& r, auto&& f) {
  f("state", r.state); f("reason", r.reason); f("stop", r.stop); f("objectives", r.values);
  f("peak", r.peak); f("peak_step", r.peak_step); f("metrics", r.metrics); f("steps", r.steps);
  f("seconds", r.seconds); f("marks", r.rung_values); f("attempt", r.attempt);
}

void for_each_field(Is<Run> auto& r, auto&& f) {
  f("seed", r.seed); f("state", r.state); f("reason", r.reason); f("stop", r.stop);
  f("objectives", r.values); f("peak", r.peak); f("metrics", r.metrics); f("steps", r.steps);
  f("seconds", r.seconds); f("reached", r.reached); f("marks", r.rung_values);
  f("budget", r.budget); f("attempts", r.attempts); f("failures", r.failures);
  f("losses", r.losses); f("failed_attempt", r.failed_attempt); f("folder", r.folder);
  f("folder_in_doubt", r.folder_in_doubt); f("earlier_folders", r.earlier_folders);
  f("owns_metrics_csv", r.owns_metrics_csv); f("code", r.code); f("snapshot", r.snapshot);
  f("is_retest", r.is_retest); f("points_received", r.points_received);
  f("has_lost_checkpoints", r.has_lost_checkpoints); f("series", r.series);
  f("fold", r.fold); f("peak_step", r.peak_step); f("earlier_passes", r.earlier_passes);
  f("noise", r.noise); f("start_steps", r.start_steps); f("usage", r.usage);
  f("least_memory_bytes", r.least_memory_bytes); f("least_gpus", r.least_gpus);
  f("earlier", r.earlier);
}

// Its runs are records of their own.
void for_each_field(Is<Trial> auto& r, auto&& f) {
  f("id", r.id); f("revision", r.revision); f("origin", r.origin); f("variant", r.variant);
  f("key", r.key); f("params", r.params); f("state", r.state); f("objectives", r.values);
  f("peak", r.peak); f("method", r.method); f("parent", r.parent); f("first_step", r.first_step);
  f("finished_as", r.finished_as); f("exact_key", r.exact_key); f("runs_to_end", r.runs_to_end);
  f("is_discarded", r.is_discarded); f("outdated", r.outdated); f("unmet", r.unmet);
  f("shortfall", r.shortfall);
}

void for_each_field(Is<Rank> auto& r, auto&& f) {
  f("executor", r.executor); f("slot", r.slot); f("received", r.received); f("port", r.port);
  f("is_open", r.is_open);
}

void for_each_field(Is<Attempt> auto& r, auto&& f) {
  f("id", r.id); f("run", r.run); f("number", r.number); f("ranks", r.ranks); f("budget", r.budget);
  f("checkpoint_source", r.checkpoint_source); f("cause", r.cause); f("ending", r.ending);
  f("detail", r.detail); f("started_at", r.started_at); f("ended_at", r.ended_at);
  f("shares", r.shares);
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
  f("steps", r.steps); f("has_fixed_units", r.has_fixed_units); f("series", r.series);
  f("bar", r.bar); f("is_ruled", r.is_ruled); f("run_seconds", r.run_seconds);
  f("gpu_seconds", r.gpu_seconds); f("allocated_gpu_seconds", r.allocated_gpu_seconds);
  f("discarded_seconds", r.discarded_seconds); f("discarded_gpu_seconds", r.discarded_gpu_seconds);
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
