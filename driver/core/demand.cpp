// How many executors the driver keeps launched.
#include "driver/core/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/model/layout.hpp"

namespace assay::core {
namespace {

// More at once on one host would slow each other until some time out.
constexpr std::size_t kMostStartingLocally = 32;
constexpr std::int64_t kMostFailedStarts = 10;

std::int64_t executors_for(const StudySpec& spec, std::int64_t runs) {
  const std::int64_t slots = spec.launcher.slots == 0 ? INT32_MAX : spec.launcher.slots;
  return (runs * spec.resources.ranks + slots - 1) / slots;
}

}  // namespace

std::optional<std::string> Fleet::resize(std::int64_t runs, std::int64_t running) {
  const bool has_hope = std::ranges::any_of(live_, [](const auto& entry) {
    return !entry.second.is_given_up() && entry.second.phase != ExecutorPhase::SetAside;
  });
  if (failed_starts_in_a_row_ >= kMostFailedStarts && !has_hope)
    return fmt::format("{} executors in a row failed to start. {}", failed_starts_in_a_row_,
                       start_failure_);
  const std::int64_t allowed =
      spec_.executors.value_or(executors_for(spec_, spec_.parallel.value_or(1))) - handed_back_;
  const std::int64_t most =
      spec_.launcher.kind == kManualLauncher ? 0 : std::max<std::int64_t>(allowed, 0);
  const std::int64_t wanted =
      std::min(most, executors_for(spec_, std::min(runs, spec_.parallel.value_or(kMostParallel))));

  // Some schedulers can be told to avoid the node of an executor that is set aside. With the others
  // it stays while there is work, so that its successor lands elsewhere.
  for (const auto& [id, executor] : live_) {
    if (executor.phase == ExecutorPhase::SetAside && is_cluster(executor.record.launcher) &&
        executor.attempts.empty() && (runs == running || !executor.record.node.empty()))
      drain(id, executor.record.note);
  }
  while (std::ssize(launched_) < wanted && may_launch()) launch();
  // A job that still waits goes first, and the youngest of those, which is last in the queue.
  while (std::ssize(launched_) > wanted) {
    const ExecutorId idlest = *std::ranges::min_element(launched_, {}, [&](ExecutorId id) {
      return std::tuple(live_.at(id).attempts.size(), !starting_.contains(id), -id);
    });
    if (!live_.at(idlest).attempts.empty() && std::ssize(launched_) <= most) break;
    drain(idlest, "it is no longer needed");
  }
  return std::nullopt;
}

bool Fleet::may_launch() const {
  const LauncherSpec& launcher = spec_.launcher;
  if (context_.ticks < next_launch_tick_) return false;
  if (is_cluster(launcher.kind)) return true;
  // One that takes all of this host's devices must wait until its predecessor has let go of them.
  const auto is_local = [](const auto& entry) {
    return entry.second.record.launcher == kLocalLauncher;
  };
  return starting_.size() < kMostStartingLocally &&
         (launcher.slots != 0 || std::ranges::none_of(live_, is_local));
}

void Fleet::launch() {
  LiveExecutor& executor =
      enrol(executor_to_launch(++last_id_, spec_.launcher), ExecutorPhase::Starting);
  enter(executor, ExecutorPhase::Starting, "");
  Launch order{executor.record};
  for (const auto& [node, trials] : suspect_nodes_) order.avoided_nodes.push_back(node);
  outbox_.add(std::move(order));
}

void Fleet::note_failed_start(const Executor& executor, const std::string& reason) {
  constexpr std::int64_t kMostDoublings = 4;
  constexpr std::int64_t kLongPauseTicks = 60;  // While others work, as under a limit on jobs.
  const bool on_cluster = is_cluster(executor.launcher);
  start_failure_ = fmt::format("{}: {}{}", executor.name, reason,
                               on_cluster ? "" : ". See " + layout::executor_log(executor.name));
  if (++failed_starts_in_a_row_ >= kMostFailedStarts) {
    next_launch_tick_ = context_.ticks + kLongPauseTicks;
  } else if (on_cluster) {
    next_launch_tick_ =
        context_.ticks + (1 << std::min(failed_starts_in_a_row_ - 1, kMostDoublings));
  }
  const bool works_elsewhere = std::ranges::any_of(live_, [&](const auto& other) {
    return other.second.takes_work() && other.second.record.node != executor.node;
  });
  if (executor.job.empty()) suspect_nodes_.clear();  // They may be why it was refused.
  if (!executor.node.empty() && works_elsewhere) suspect_nodes_[executor.node];
}

std::string Fleet::why_runs_wait(std::int64_t running) const {
  if (running >= spec_.parallel.value_or(INT64_MAX) || has_room_for_run()) return "";
  if (!starting_.empty()) {
    const Executor& first = live_.at(*starting_.begin()).record;
    return first.note.empty() ? "" : fmt::format("waiting for {}: {}", first.name, first.note);
  }
  if (context_.ticks < next_launch_tick_) return "waiting to launch again, after " + start_failure_;
  if (live_.empty() && handed_back_ > 0) return "every executor was drained: set `parallel` again";
  if (running > 0) {
    if (!spec_.parallel || !spec_.resources.needs_hardware()) return "";
    return fmt::format("waiting for resources: each run needs {}, so {} of {} fit",
                       describe(spec_.resources), running, *spec_.parallel);
  }
  if (!free_slots_.empty()) {
    return fmt::format("waiting for {} for one run's ranks, of which {} are there",
                       count_of(spec_.resources.ranks, "slot"), free_slots_.size());
  }
  if (spec_.launcher.kind != kManualLauncher) return "";
  return live_.empty() ? "waiting for an executor to join"
                       : "no executor that has joined takes work";
}

}  // namespace assay::core
