#include "executor/core/executor_machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace assay::executor {
namespace {

constexpr std::size_t kMostInFlight = 16;  // Messages per attempt.
constexpr std::size_t kMostPointsPerReport = 1000;
constexpr std::int64_t kTicksToDeliver = 2;  // When leaving, before the spool has to do.

}  // namespace

ExecutorMachine::ExecutorMachine(Register self, Duration patience, bool under_scheduler)
    : self_(std::move(self)),
      terms_{0, std::chrono::seconds(1), patience},
      under_scheduler_(under_scheduler) {}

void ExecutorMachine::on_connected(Epoch epoch) {
  epoch_ = epoch;
  connected_ = true;
  welcomed_ = false;
  announce();
}

void ExecutorMachine::on_disconnected() {
  if (welcomed_ && !leaving_) {
    effects_.emplace_back(
        Remark{fmt::format("lost the driver. Trials go on for up to {} without it",
                           format_duration(terms_.driver_timeout))});
  }
  connected_ = false;
  welcomed_ = false;
  spool_due_ = true;
}

void ExecutorMachine::on_message(const Message& message) {
  if (exited_) return;
  if (message.epoch > epoch_ && std::holds_alternative<Hail>(message.body))
    on_connected(message.epoch);
  if (message.epoch != epoch_) return;
  silent_ticks_ = 0;
  commits_seen_ = std::max(commits_seen_, message.commits);
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { on(body); }) on(body);
      },
      message.body);
}

void ExecutorMachine::on(const Welcome& welcome) {
  terms_ = welcome;
  if (std::exchange(welcomed_, true)) return;
  effects_.emplace_back(Remark{fmt::format("registered with driver {} of the study", epoch_)});
  for (auto& [id, held] : held_) held.in_flight = 0;
  if (leaving_) transmit(Leave{});
}

void ExecutorMachine::on(const Assign& assign) {
  // Whatever is ignored here, the driver sends again or requeues.
  if (!welcomed_ || leaving_ || assign.slot < 0 || assign.slot >= kMostSlots) return;
  AttemptId& latest = latest_[assign.slot];
  if (assign.run.attempt <= latest || assign.after > latest) return;
  latest = assign.run.attempt;
  held_[latest].trial = assign.run.trial;
  waiting_.push_back({assign});
  start_next(assign.slot);
}

void ExecutorMachine::start_next(std::int64_t slot) {
  const auto next =
      std::ranges::find(waiting_, slot, [](const Waiting& entry) { return entry.assign.slot; });
  if (next == waiting_.end() || running_.contains(slot)) return;
  running_[slot] = next->assign.run.attempt;
  effects_.emplace_back(Start{terms_.executor, slot, std::move(next->assign.run)});
  waiting_.erase(next);
}

template <class Condition>
void ExecutorMachine::hand_back(const Condition& condition) {
  std::erase_if(waiting_, [&](const Waiting& entry) {
    if (!condition(entry)) return false;
    finish(entry.assign.run.attempt, {Ending::Returned, "it had not started"});
    return true;
  });
}

void ExecutorMachine::on(const Proceed& proceed) {
  for (const auto& [slot, attempt] : running_) {
    if (attempt != proceed.attempt || std::exchange(held_.at(attempt).is_released, true)) continue;
    effects_.emplace_back(Release{slot, proceed.peers});
  }
}

void ExecutorMachine::on(const Stop& stop) {
  hand_back([&](const Waiting& entry) { return entry.assign.run.attempt == stop.attempt; });
  for (const auto& [slot, attempt] : running_) {
    if (attempt == stop.attempt) interrupt(slot, stop.reason);
  }
}

void ExecutorMachine::on(const Ack& ack) {
  const auto found = held_.find(ack.attempt);
  if (found == held_.end()) return;
  Held& held = found->second;
  if (ack.next_decision && ack.sequence >= held.judged) held.next_decision = ack.next_decision;
  held.judged = std::max(held.judged, ack.sequence);
  for (; held.acknowledged < ack.sequence && held.sealed > 0; ++held.acknowledged, --held.sealed) {
    const Body& body = held.unacknowledged.front();
    const auto* report = std::get_if<Report>(&body);
    pending_points_ -= (report != nullptr ? report->points : std::get<Finish>(body).points).size();
    held.unacknowledged.pop_front();
    held.in_flight -= std::min<std::size_t>(held.in_flight, 1);
    held.stalled = false;
  }
  if (!held.ended || !held.unacknowledged.empty()) return;
  effects_.emplace_back(Remark{
      fmt::format("trial {} {}", held.trial, ack.verdict.empty() ? "is recorded" : ack.verdict)});
  held_.erase(found);
}

void ExecutorMachine::on(const Continue& verdict) {
  const auto found = held_.find(verdict.attempt);
  if (found == held_.end() || verdict.sequence <= found->second.judged) return;
  found->second.judged = verdict.sequence;
  found->second.next_decision = verdict.next_decision;
}

void ExecutorMachine::on(const Shutdown& shutdown) {
  dismissed_ = true;
  leave({shutdown.reason, false, shutdown.may_rejoin});
}

void ExecutorMachine::on_tick() {
  if (++silent_ticks_ * terms_.heartbeat > terms_.driver_timeout) {
    leave({fmt::format("no driver answered for {}", format_duration(terms_.driver_timeout)), true});
  }
  // The trial ahead of it is not as short as expected, and another slot may be free.
  hand_back([](const Waiting& entry) { return entry.has_seen_tick; });
  for (Waiting& entry : waiting_) entry.has_seen_tick = true;
  if (leaving_ && running_.empty()) ++leaving_ticks_;
  if (spool_ == SpoolState::Failed) spool_ = SpoolState::Behind;
  for (auto& [id, held] : held_) {
    if (held.provisional && std::exchange(held.has_seen_tick, true)) confirm(id, held);
    if (held.stalled) held.in_flight = 0;  // Something was lost: send it all again.
    spool_due_ = spool_due_ || held.stalled;
    held.stalled = !held.unacknowledged.empty();
  }
  announce();
}

Report& ExecutorMachine::open_report(AttemptId attempt) {
  Held& held = held_.at(attempt);
  const bool can_grow =
      held.unacknowledged.size() > held.sealed &&
      std::get<Report>(held.unacknowledged.back()).points.size() < kMostPointsPerReport;
  if (!can_grow) held.unacknowledged.emplace_back(Report{attempt, held.next_sequence()});
  spool_ = SpoolState::Behind;
  return std::get<Report>(held.unacknowledged.back());
}

void ExecutorMachine::on_ready(std::int64_t slot, std::int64_t port) {
  open_report(running_.at(slot)).port = port;
}

void ExecutorMachine::on_points(std::int64_t slot, std::vector<Point> points) {
  const AttemptId attempt = running_.at(slot);
  held_.at(attempt).has_reported = true;
  pending_points_ += points.size();
  for (Point& point : points) open_report(attempt).points.push_back(std::move(point));
}

void ExecutorMachine::on_waiting(std::int64_t slot) {
  held_.at(running_.at(slot)).awaits_decision = true;
}

void ExecutorMachine::on_ended(std::int64_t slot, Outcome outcome) {
  const AttemptId attempt = running_.extract(slot).mapped();
  Held& held = held_.at(attempt);
  const Ending ending = held.provisional.emplace(std::move(outcome)).ending;
  if (!under_scheduler_ || leaving_ || ending > Ending::Failed) {
    confirm(attempt, held);
  } else if (ending == Ending::Exited && held.has_reported) {
    // Not after a failure, or a broken script would spend the budget before it is known to be.
    open_report(attempt).frees_slot = true;
  }
  start_next(slot);
}

void ExecutorMachine::confirm(AttemptId attempt, Held& held) {
  Outcome outcome = *std::exchange(held.provisional, {});
  // A trial that a scheduler has signalled may well exit with 0.
  if (preempted_) outcome.ending = Ending::Interrupted;
  if (outcome.ending == Ending::Interrupted) {
    outcome.detail = held.stop_reason.value_or("it was interrupted");
    if (out_of_time_ && !outcome.has_checkpoints) outcome.ending = Ending::Expired;
  }
  finish(attempt, std::move(outcome));
}

void ExecutorMachine::finish(AttemptId attempt, Outcome outcome) {
  Held& held = held_.at(attempt);
  std::vector<Point> last_points;
  if (held.unacknowledged.size() > held.sealed) {
    last_points = std::move(std::get<Report>(held.unacknowledged.back()).points);
    held.unacknowledged.pop_back();
  }
  held.unacknowledged.emplace_back(
      Finish{attempt, held.next_sequence(), std::move(outcome), std::move(last_points)});
  held.ended = true;
  spool_ = SpoolState::Behind;
  if (needs_driver() || !welcomed_) {
    spool_due_ = true;
    effects_.emplace_back(
        Remark{fmt::format("trial {} has ended, and waits for a driver to record it", held.trial)});
  }
}

void ExecutorMachine::on_spooled(bool durable) {
  if (spool_ == SpoolState::Writing) spool_ = durable ? SpoolState::Current : SpoolState::Failed;
}

void ExecutorMachine::on_preempted() {
  preempted_ = true;
  leave({"the executor was told to terminate"});
  leaving_->may_rejoin = false;
}

void ExecutorMachine::on_time_limit() {
  out_of_time_ = true;
  leave({"the job is near its time limit"});
}

std::vector<Effect> ExecutorMachine::take_effects() {
  if (!exited_) {
    send_pending();
    resume_decided();
    spool_if_due();
    exit_if_done();
  }
  return std::exchange(effects_, {});
}

void ExecutorMachine::transmit(Body body) {
  if (connected_) effects_.emplace_back(Transmit{{epoch_, commits_seen_, std::move(body)}});
}

void ExecutorMachine::announce() {
  self_.attempts.clear();
  for (const auto& [id, held] : held_) self_.attempts.push_back(id);
  transmit(welcomed_ ? Body(Heartbeat{self_.attempts}) : Body(self_));
  if (welcomed_ && leaving_ && !dismissed_) transmit(Leave{});
}

void ExecutorMachine::interrupt(std::int64_t slot, const std::string& reason) {
  Held& held = held_.at(running_.at(slot));
  if (held.stop_reason) return;
  held.stop_reason = reason;
  effects_.emplace_back(Remark{fmt::format("trial {} is stopped early: {}", held.trial, reason)});
  effects_.emplace_back(Terminate{slot, reason, leaving_.has_value(), out_of_time_});
}

void ExecutorMachine::leave(Exit exit) {
  if (leaving_) return;
  leaving_ = std::move(exit);
  if (!dismissed_) transmit(Leave{});
  for (auto& [id, held] : held_) {
    if (held.provisional) confirm(id, held);
  }
  hand_back([](const Waiting&) { return true; });
  for (const auto& [slot, attempt] : running_) interrupt(slot, leaving_->reason);
}

void ExecutorMachine::send_pending() {
  if (!welcomed_) return;
  for (auto& [id, held] : held_) {
    // Points that nobody waits for gather until the last ones are acknowledged.
    const bool gathers =
        has_long_line() && !held.awaits_decision && !held.ended && !held.provisional;
    while (held.in_flight < std::min(held.unacknowledged.size(), gathers ? 1 : kMostInFlight)) {
      transmit(held.unacknowledged[held.in_flight++]);
    }
    held.sealed = std::max(held.sealed, held.in_flight);
  }
}

// For a report that leads to a stop, the driver sends the Stop before the Ack, and no Continue.
void ExecutorMachine::resume_decided() {
  for (const auto& [slot, attempt] : running_) {
    Held& held = held_.at(attempt);
    const bool is_judged = held.judged + 1 >= held.next_sequence() || !welcomed_ || needs_driver();
    if (is_judged && std::exchange(held.awaits_decision, false))
      effects_.emplace_back(Resume{slot, held.next_decision});
  }
}

void ExecutorMachine::spool_if_due() {
  const bool last_chance = leaving_ && running_.empty() && !awaits_acknowledgement();
  const bool due = std::exchange(spool_due_, false) || last_chance;
  if (!due || spool_ != SpoolState::Behind) return;
  Spool spool;
  for (auto& [id, held] : held_) {
    for (const Body& body : held.unacknowledged) spool.messages.push_back({epoch_, 0, body});
    held.sealed = held.unacknowledged.size();
  }
  spool_ = spool.messages.empty() ? SpoolState::Current : SpoolState::Writing;
  if (!spool.messages.empty()) effects_.emplace_back(std::move(spool));
}

bool ExecutorMachine::awaits_acknowledgement() const {
  return welcomed_ && !dismissed_ && leaving_ticks_ <= kTicksToDeliver;
}

void ExecutorMachine::exit_if_done() {
  if (!leaving_ || !running_.empty()) return;
  if (!held_.empty()) {
    if (awaits_acknowledgement() || spool_ == SpoolState::Writing) return;
    // With a full disk, memory is the only place for a result until a driver can take it.
    const bool hopeless = preempted_ || silent_ticks_ * terms_.heartbeat > terms_.driver_timeout;
    if (spool_ != SpoolState::Current && holds_result() && !hopeless) return;
  }
  transmit(Leave{.gone = true});
  effects_.emplace_back(*leaving_);
  exited_ = true;
}

bool ExecutorMachine::holds_result() const {
  return std::ranges::any_of(held_, [](const auto& entry) {
    const auto* finish = std::get_if<Finish>(&entry.second.unacknowledged.back());
    return finish != nullptr && finish->outcome.ending == Ending::Exited;
  });
}

}  // namespace assay::executor
