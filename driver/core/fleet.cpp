#include "driver/core/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"

namespace assay::core {
namespace {

using Phase = ExecutorPhase;

// Only its scheduler can say what has become of it.
bool waits_in_queue(const LiveExecutor& executor) {
  return is_cluster(executor.record.launcher) &&
         executor.is_in({Phase::Starting, Phase::StillStarting});
}

bool counts_as_launched(const LiveExecutor& executor) {
  return executor.record.is_launched() &&
         executor.is_in({Phase::Starting, Phase::StillStarting, Phase::Rejoining, Phase::Active});
}

// It is 0 if not even one run fits.
std::int64_t slots_of(const Register& hello, const Resources& resources) {
  const std::int64_t fit = slots_that_fit(hello.capacity, resources);
  return std::min(fit, hello.slots != 0 ? hello.slots : resources.needs_hardware() ? fit : 1);
}

}  // namespace

ExecutorState LiveExecutor::stored_state() const {
  if (is_in({Phase::Starting, Phase::StillStarting})) return ExecutorState::Starting;
  if (is_in({Phase::Rejoining, Phase::Active})) return ExecutorState::Active;
  if (is_in({Phase::Unwanted, Phase::Draining, Phase::Leaving})) return ExecutorState::Draining;
  return phase == Phase::SetAside ? ExecutorState::SetAside : ExecutorState::Ending;
}

bool LiveExecutor::is_registered() const {
  return is_in({Phase::Active, Phase::SetAside, Phase::Draining, Phase::Leaving});
}

Fleet::Fleet(const Context& context, Outbox& outbox, const StoredStudy& stored)
    : context_(context),
      outbox_(outbox),
      commits_at_start_(stored.progress.commits),
      last_id_(stored.progress.last_executor) {
  for (const Executor& record : stored.executors) {
    ids_[record.name] = record.id;
    if (record.state == ExecutorState::Gone) continue;
    const bool is_starting = record.state == ExecutorState::Starting;
    const bool adopts = context.options.adopts && (context.options.adopts_waiting || !is_starting);
    const bool ends = record.state == ExecutorState::Ending || !adopts;
    const bool drains = record.state == ExecutorState::Draining;
    enrol(record, ends          ? Phase::Rejoining
                  : is_starting ? Phase::StillStarting
                  : drains      ? Phase::Unwanted
                                : Phase::Rejoining);
    if (ends) lose(record.id, adopts ? record.note : "it was not adopted");
  }
}

std::optional<ExecutorId> Fleet::id_of(const std::string& name) const {
  const auto found = ids_.find(name);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

Duration Fleet::heartbeat_interval() const {
  const Duration shortest =
      std::min(spec_.recovery.executor_timeout, spec_.recovery.driver_timeout);
  return std::clamp<Duration>(shortest / 5, Duration(20), std::chrono::seconds(1));
}

LiveExecutor& Fleet::enrol(Executor record, ExecutorPhase phase) {
  const ExecutorId id = ids_[record.name] = record.id;
  LiveExecutor& executor = live_[id] = {std::move(record), phase};
  executor.record.state = executor.stored_state();
  index(executor);
  return executor;
}

void Fleet::enter(LiveExecutor& executor, ExecutorPhase phase, std::string note) {
  executor.phase = phase;
  Executor& record = executor.record;
  record.state = executor.stored_state();
  record.note = std::move(note);
  if (phase == Phase::Starting) record.launched_at = context_.seconds;
  if (phase == Phase::Active && !record.joined_at) record.joined_at = context_.seconds;
  if (executor.is_given_up()) record.left_at = context_.seconds;
  dirty_[record.id] = record;
  index(executor);
}

void Fleet::index(const LiveExecutor& executor) {
  const ExecutorId id = executor.record.id;
  for (std::int64_t slot = 0; slot < executor.record.slots; ++slot) {
    free_slots_.erase({slot, id});
    pass_on({id, slot});
  }
  launched_.erase(id);
  starting_.erase(id);
  if (counts_as_launched(executor)) launched_.insert(id);
  if (executor.is_in({Phase::Starting, Phase::StillStarting})) starting_.insert(id);
}

Welcome Fleet::welcome(ExecutorId id) const {
  return {id, heartbeat_interval(), spec_.recovery.driver_timeout};
}

void Fleet::turn_away(const std::string& peer) {
  outbox_.send(peer, Shutdown{"the driver gave this executor up for lost", may_rejoin_});
}

std::optional<ExecutorId> Fleet::admit(const std::string& peer, const Message& message) {
  const auto* hello = std::get_if<Register>(&message.body);
  if (hello != nullptr && hello->name == peer && !ids_.contains(peer) && message.commits == 0)
    enrol({.id = ++last_id_, .name = peer}, Phase::Starting);
  const auto found = live_.find(id_of(peer).value_or(0));
  if (found == live_.end() || found->second.is_given_up()) {
    if (!std::holds_alternative<Leave>(message.body)) turn_away(peer);
    return std::nullopt;
  }
  if (hello == nullptr && !found->second.is_registered()) return std::nullopt;
  found->second.silent_ticks = 0;
  return found->first;
}

bool Fleet::on_register(ExecutorId id, const Register& hello, std::int64_t commits) {
  LiveExecutor& executor = live_.at(id);
  Executor& record = executor.record;
  if (is_cluster(record.launcher) && record.process.pid != 0 && record.process != hello.process) {
    lose(id, "the scheduler started its job again");
    turn_away(record.name);
    return false;
  }
  if (!executor.is_registered()) {
    if (commits > commits_at_start_) {
      lose(id, "it knows of work that the store has lost");
      return false;
    }
    const bool is_new = starting_.contains(id);
    if (is_new) record.slots = slots_of(hello, spec_.resources);
    if (record.slots == 0) {
      const std::string reason = fmt::format("a run needs {}, and it has {}",
                                             describe(spec_.resources), describe(hello.capacity));
      outbox_.send(record.name, Shutdown{reason});
      lose(id, reason);
      return false;
    }
    outbox_.note(fmt::format("executor {} {} from {} (pid {}) with {}", hello.name,
                             is_new ? "joined" : "rejoined", hello.process.host, hello.process.pid,
                             count_of(record.slots, "slot")));
    record.process = hello.process;
    if (is_new && record.is_launched()) failed_starts_in_a_row_ = next_launch_tick_ = 0;
    executor.phase == Phase::Unwanted ? enter(executor, Phase::Draining, record.note)
                                      : enter(executor, Phase::Active, "");
  }
  outbox_.send(record.name, welcome(id));
  return true;
}

void Fleet::on_leave(ExecutorId id, const Leave& leave) {
  drain(id, "it was told to terminate");
  LiveExecutor& executor = live_.at(id);
  executor.phase = Phase::Leaving;
  if (!leave.gone) return;
  outbox_.note(fmt::format("executor {} left: {}", executor.record.name, executor.record.note));
  enter(executor, Phase::Left, executor.record.note);
  outbox_.add(Reap{executor.record, executor.record.is_launched(), true});
}

void Fleet::on_sighted(const Executor& seen) {
  if (!live_.contains(seen.id)) return;
  Executor& record = live_.at(seen.id).record;
  if (seen.process.pid != 0) record.process = seen.process;
  record.job = seen.job;
  record.node = seen.node;
  if (starting_.contains(seen.id)) record.note = seen.note;
  dirty_[seen.id] = record;
}

void Fleet::on_tick() {
  const Duration timeout = spec_.recovery.executor_timeout;
  const std::int64_t most_ticks = timeout / heartbeat_interval();
  for (auto& [id, executor] : live_) {
    if (waits_in_queue(executor) || ++executor.silent_ticks <= most_ticks) continue;
    lose(id, fmt::format("it {} for {}", executor.is_registered() ? "was silent" : "did not join",
                         format_duration(timeout)));
  }
}

void Fleet::drain(ExecutorId id, std::string reason) {
  LiveExecutor& executor = live_.at(id);
  if (executor.stored_state() == ExecutorState::Draining || executor.is_given_up()) return;
  const bool cannot_hear = waits_in_queue(executor);
  enter(executor, executor.is_registered() ? Phase::Draining : Phase::Unwanted, std::move(reason));
  cannot_hear ? lose(id, executor.record.note) : dismiss_if_idle(id);
}

void Fleet::hand_back(ExecutorId id) {
  if (launched_.contains(id)) ++handed_back_;
  drain(id, "the user drained it");
}

void Fleet::dismiss_if_idle(ExecutorId id) {
  const LiveExecutor& executor = live_.at(id);
  if (executor.stored_state() == ExecutorState::Draining && executor.attempts.empty())
    outbox_.send(executor.record.name, Shutdown{executor.record.note});
}

void Fleet::lose(ExecutorId id, std::string reason, bool even_if_alive) {
  if (!live_.contains(id) || live_.at(id).is_given_up()) return;
  LiveExecutor& executor = live_.at(id);
  Executor& record = executor.record;
  const bool expected = record.state == ExecutorState::Draining && executor.attempts.empty();
  if (expected) reason = record.note;
  record.was_lost = record.was_lost || !expected;
  const std::string text =
      fmt::format("executor {} {}: {}", record.name, expected ? "left" : "is lost", reason);
  expected ? outbox_.note(text) : outbox_.warn(text);
  if (executor.phase == Phase::Starting && record.is_launched()) note_failed_start(record, reason);
  const bool was_registered = executor.is_registered();
  const bool is_blameless = executor.phase == Phase::Leaving || !was_registered || even_if_alive;
  enter(executor, is_blameless ? Phase::Dismissed : Phase::Lost, std::move(reason));
  if (was_registered) turn_away(record.name);
  outbox_.add(Reap{record, even_if_alive || record.is_launched() || !was_registered});
}

void Fleet::remove(ExecutorId id) {
  Executor& record = dirty_[id] = std::move(live_.extract(id).mapped().record);
  record.state = ExecutorState::Gone;
  outbox_.add(Forget{record.name});
}

void Fleet::take_changes(Changes& changes) {
  for (auto& [id, record] : std::exchange(dirty_, {}))
    changes.executors.push_back(std::move(record));
}

void Fleet::check() const {
  decltype(free_slots_) free_slots;
  for (const auto& [id, executor] : live_) {
    ASSAY_ASSERT(executor.record.state == executor.stored_state());
    ASSAY_ASSERT(launched_.contains(id) == counts_as_launched(executor));
    ASSAY_ASSERT(starting_.contains(id) == executor.is_in({Phase::Starting, Phase::StillStarting}));
    for (std::int64_t slot = 0; executor.takes_work() && slot < executor.record.slots; ++slot) {
      if (executor.attempts_in(slot).empty()) free_slots.emplace(slot, id);
    }
  }
  ASSAY_ASSERT(free_slots == free_slots_);
}

}  // namespace assay::core
