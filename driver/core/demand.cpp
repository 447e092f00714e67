#include "driver/core/demand.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/model/layout.hpp"
#include "driver/core/fleet.hpp"
#include "driver/core/schedule.hpp"

namespace assay::core {
namespace {

// More at once on one host would slow each other until some time out.
constexpr std::size_t kMostStartingLocally = 32;
constexpr std::int64_t kMostFailedStarts = 10;

std::int64_t executors_for(const StudySpec& spec, std::int64_t runs) {
  const std::int64_t slots = spec.launcher.slots == 0 ? INT32_MAX : spec.launcher.slots;
  return (runs * spec.resources.ranks + slots - 1) / slots;
}

std::int64_t most_executors(const State& state) {
  const StudySpec& spec = state.spec;
  if (spec.launcher.kind == LauncherKind::Manual) return 0;
  return std::max<std::int64_t>(
      spec.executors.value_or(executors_for(spec, spec.parallel.value_or(1))) - state.handed_back,
      0);
}

bool may_launch(const State& state) {
  const LauncherSpec& launcher = state.spec.launcher;
  if (state.ticks < state.next_launch_tick) return false;
  if (is_cluster(launcher.kind)) return true;
  // One that takes all of this host's devices must wait until its predecessor has let go of them.
  const auto is_local = [](const auto& entry) {
    return entry.second.record.launcher == LauncherKind::Local;
  };
  return state.starting.size() < kMostStartingLocally &&
         (launcher.slots != 0 || std::ranges::none_of(state.members, is_local));
}

// A job that still waits goes first, and the youngest of those, which is last in the queue.
void release_surplus(State& state, std::int64_t wanted, std::int64_t most) {
  while (std::ssize(state.launched) > wanted) {
    Member& idlest =
        state.members.at(*std::ranges::min_element(state.launched, {}, [&](ExecutorId id) {
          const Member& member = state.members.at(id);
          return std::tuple(member.attempts.size(), member.record.state, -id);
        }));
    if (!idlest.attempts.empty() && std::ssize(state.launched) <= most) return;
    drain(state, idlest, "it is no longer needed");
  }
}

// Slurm can be told to avoid its node. Elsewhere it stays, so that its successor lands on another.
void release_set_aside(State& state, bool all) {
  for (auto& [id, member] : state.members) {
    const Executor& executor = member.record;
    if (executor.state != ExecutorState::SetAside || !executor.is_launched() ||
        !member.attempts.empty())
      continue;
    if (all || !executor.node.empty()) drain(state, member, executor.note);
  }
}

}  // namespace

void size_fleet(State& state, std::int64_t runs) {
  const bool has_hope = std::ranges::any_of(state.members, [](const auto& entry) {
    return entry.second.record.state <= ExecutorState::Draining;
  });
  if (state.failed_starts >= kMostFailedStarts && !has_hope) {
    return conclude(state,
                    {StudyState::Failed, fmt::format("{} executors in a row failed to start. {}",
                                                     state.failed_starts, state.start_failure)});
  }
  const std::int64_t most = most_executors(state);
  const std::int64_t wanted = std::min(
      most, executors_for(state.spec, std::min(runs, state.spec.parallel.value_or(kMostParallel))));
  if (is_cluster(state.spec.launcher.kind)) release_set_aside(state, runs == state.running());
  while (std::ssize(state.launched) < wanted && may_launch(state)) launch_executor(state);
  release_surplus(state, wanted, most);
}

void note_failed_start(State& state, const Member& member, const std::string& reason) {
  constexpr std::int64_t kMostDoublings = 4;
  constexpr std::int64_t kLongPauseTicks = 60;  // While others work, as under a limit on jobs.
  const Executor& executor = member.record;
  const bool on_cluster = is_cluster(executor.launcher);
  state.start_failure =
      fmt::format("{}: {}{}", executor.name, reason,
                  on_cluster ? "" : ". See " + layout::executor_log(executor.name));
  if (++state.failed_starts >= kMostFailedStarts) {
    state.next_launch_tick = state.ticks + kLongPauseTicks;
  } else if (on_cluster) {
    state.next_launch_tick = state.ticks + (1 << std::min(state.failed_starts - 1, kMostDoublings));
  }
  const bool works_elsewhere = std::ranges::any_of(state.members, [&](const auto& other) {
    return other.second.takes_work() && other.second.record.node != executor.node;
  });
  if (executor.job.empty()) state.suspect_nodes.clear();  // They may be why it was refused.
  if (!executor.node.empty() && works_elsewhere) state.suspect_nodes[executor.node];
}

std::string why_runs_wait(const State& state) {
  const StudySpec& spec = state.spec;
  if (state.running() >= spec.parallel.value_or(INT64_MAX) ||
      std::ssize(state.free_slots) >= spec.resources.ranks)
    return "";
  if (!state.starting.empty()) {
    const Executor& first = state.members.at(*state.starting.begin()).record;
    return first.note.empty() ? "" : fmt::format("waiting for {}: {}", first.name, first.note);
  }
  if (state.ticks < state.next_launch_tick)
    return "waiting to launch again, after " + state.start_failure;
  if (state.members.empty() && state.handed_back > 0)
    return "every executor was drained: set `parallel` again";
  if (state.running() > 0) {
    if (!spec.parallel || !spec.resources.needs_hardware()) return "";
    return fmt::format("waiting for resources: each run needs {}, so {} of {} fit",
                       describe(spec.resources), state.running(), *spec.parallel);
  }
  if (!state.free_slots.empty()) {
    return fmt::format("waiting for {} for one run's ranks, of which {} are there",
                       count_of(spec.resources.ranks, "slot"), state.free_slots.size());
  }
  if (spec.launcher.kind != LauncherKind::Manual) return "";
  return state.members.empty() ? "waiting for an executor to join"
                               : "no executor that has joined takes work";
}

}  // namespace assay::core
