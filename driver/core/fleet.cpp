#include "driver/core/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/overloaded.hpp"

#include "common/base/names.hpp"
#include "driver/core/attempts.hpp"
#include "driver/core/demand.hpp"
#include "driver/core/schedule.hpp"

namespace assay::core {
namespace {

void refresh(State& state, const Member& member) {
  const Executor& record = member.record;
  for (std::int64_t slot = 0; slot < record.slots; ++slot) {
    state.free_slots.erase({slot, record.id});
    if (member.takes_work() && member.attempts_in(slot).empty())
      state.free_slots.emplace(slot, record.id);
  }
  state.launched.erase(record.id);
  state.starting.erase(record.id);
  if (record.is_launched() && record.state <= ExecutorState::Active)
    state.launched.insert(record.id);
  if (record.state == ExecutorState::Starting) state.starting.insert(record.id);
}

// Only its scheduler can say what has become of it.
bool waits_in_queue(const Member& member) {
  return is_cluster(member.record.launcher) && member.record.state == ExecutorState::Starting;
}

Member& enrol(State& state, Executor executor) {
  const ExecutorId id = executor.id;
  state.ids[executor.name] = id;
  return state.members[id] = {.record = std::move(executor)};
}

Welcome welcome_for(const State& state, const Member& member) {
  return {member.record.id, heartbeat_interval(state.spec), state.spec.recovery.driver_timeout};
}

void dismiss_if_idle(State& state, const Member& member) {
  if (member.record.state == ExecutorState::Draining && member.attempts.empty()) {
    state.send(member.record.name, Shutdown{member.record.note});
  }
}

void turn_away(State& state, const std::string& peer) {
  state.send(peer, Shutdown{"the driver gave this executor up for lost", !state.conclusion});
}

// 0 if not even one run fits.
std::int64_t slots_of(const Register& hello, const Resources& resources) {
  const std::int64_t fit = slots_that_fit(hello.capacity, resources);
  return std::min(fit, hello.slots != 0 ? hello.slots : resources.needs_hardware() ? fit : 1);
}

void on_register(State& state, Member& member, const Register& hello, std::int64_t commits) {
  const Executor& record = member.record;
  if (is_cluster(record.launcher) && record.process.pid != 0 && record.process != hello.process) {
    lose(state, member, "the scheduler started its job again");
    return turn_away(state, record.name);
  }
  if (!member.registered) {
    if (commits > state.commits_at_start) {
      lose(state, member, "it knows of work that the store has lost");
      return;
    }
    const bool is_new = member.record.state == ExecutorState::Starting;
    if (is_new) member.record.slots = slots_of(hello, state.spec.resources);
    if (member.record.slots == 0) {
      const std::string reason =
          fmt::format("a run needs {}, and it has {}", describe(state.spec.resources),
                      describe(hello.capacity));
      state.send(member.record.name, Shutdown{reason});
      return lose(state, member, reason);
    }
    state.note(fmt::format("executor {} {} from {} (pid {}) with {}", hello.name,
                           is_new ? "joined" : "rejoined", hello.process.host, hello.process.pid,
                           count_of(member.record.slots, "slot")));
    member.registered = true;
    member.record.process = hello.process;
    if (is_new && member.record.is_launched()) state.failed_starts = state.next_launch_tick = 0;
    const bool drained = member.record.state == ExecutorState::Draining;
    set_executor_state(state, member, drained ? ExecutorState::Draining : ExecutorState::Active,
                       drained ? member.record.note : "");
  }
  state.send(member.record.name, welcome_for(state, member));
  remind(state, member, hello.attempts);
}

void on_leave(State& state, Member& member, const Leave& leave) {
  member.blameless = true;
  member.vouched = member.vouched || leave.gone;
  if (member.record.state < ExecutorState::Draining ||
      member.record.state == ExecutorState::SetAside) {
    drain(state, member, "it was told to terminate");
  }
  if (leave.gone) lose(state, member, member.record.note);
}

}  // namespace

Duration heartbeat_interval(const StudySpec& spec) {
  const Duration shortest = std::min(spec.recovery.executor_timeout, spec.recovery.driver_timeout);
  return std::clamp<Duration>(shortest / 5, Duration(20), std::chrono::seconds(1));
}

Member* find_member(State& state, const std::string& name) {
  const auto id = state.ids.find(name);
  const auto member = state.members.find(id == state.ids.end() ? 0 : id->second);
  return member == state.members.end() ? nullptr : &member->second;
}

void set_executor_state(State& state, Member& member, ExecutorState next, std::string note) {
  member.record.state = next;
  member.record.note = std::move(note);
  Executor& record = member.record;
  if (next == ExecutorState::Starting) record.launched_at = state.progress.seconds;
  if (next == ExecutorState::Active && !record.joined_at) record.joined_at = state.progress.seconds;
  if (next == ExecutorState::Ending) record.left_at = state.progress.seconds;
  state.out.executors[member.record.id] = member.record;
  refresh(state, member);
}

void restore_executor(State& state, const Executor& executor) {
  state.ids[executor.name] = executor.id;
  if (executor.state == ExecutorState::Gone) return;
  Member& member = enrol(state, executor);
  member.inherited = true;
  refresh(state, member);
  const bool adopts = state.options.adopts &&
                      (state.options.adopts_waiting || executor.state != ExecutorState::Starting);
  if (executor.state == ExecutorState::Ending || !adopts) {
    member.record.state = ExecutorState::Active;
    lose(state, member, adopts ? executor.note : "it was not adopted");
  }
}

void launch_executor(State& state) {
  Member& member =
      enrol(state, executor_to_launch(++state.progress.last_executor, state.spec.launcher));
  set_executor_state(state, member, ExecutorState::Starting, "");
  Launch launch{member.record};
  for (const auto& [node, trials] : state.suspect_nodes) launch.avoided_nodes.push_back(node);
  state.out.actions.emplace_back(std::move(launch));
}

void on_executor_message(State& state, const std::string& peer, const Message& message) {
  const auto* hello = std::get_if<Register>(&message.body);
  if (hello != nullptr && hello->name == peer && !state.ids.contains(peer) &&
      message.commits == 0) {
    enrol(state, {.id = ++state.progress.last_executor, .name = peer});
  }
  Member* member = find_member(state, peer);
  if (member == nullptr || member->record.state == ExecutorState::Ending) {
    if (!std::holds_alternative<Leave>(message.body)) turn_away(state, peer);
    return;
  }
  if (hello == nullptr && !member->registered) return;
  member->silent_ticks = 0;
  std::visit(Overloaded{
                 [&](const Register& body) { on_register(state, *member, body, message.commits); },
                 [&](const Heartbeat& body) {
                   state.send_at_once(peer, welcome_for(state, *member));
                   remind(state, *member, body.attempts);
                 },
                 [&](const Report& body) { on_report(state, *member, body); },
                 [&](const Finish& body) { on_finish(state, *member, body); },
                 [&](const Leave& body) { on_leave(state, *member, body); },
                 [&](const auto&) {
                   state.warn(fmt::format("dropped a message that {} should not send", peer));
                 },
             },
             message.body);
  dismiss_if_idle(state, *member);
}

void count_silence(State& state) {
  const Duration timeout = state.spec.recovery.executor_timeout;
  const std::int64_t most_ticks = timeout / heartbeat_interval(state.spec);
  for (auto& [id, member] : state.members) {
    if (waits_in_queue(member) || ++member.silent_ticks <= most_ticks) continue;
    lose(state, member,
         fmt::format("it {} for {}", member.registered ? "was silent" : "did not join",
                     format_duration(timeout)));
  }
}

void drain(State& state, Member& member, std::string reason) {
  if (member.record.state == ExecutorState::Draining ||
      member.record.state == ExecutorState::Ending)
    return;
  const bool cannot_hear = waits_in_queue(member);
  set_executor_state(state, member, ExecutorState::Draining, std::move(reason));
  cannot_hear ? lose(state, member, member.record.note) : dismiss_if_idle(state, member);
}

void lose(State& state, Member& member, std::string reason, bool even_if_alive) {
  Executor& record = member.record;
  if (record.state == ExecutorState::Ending) return;
  const bool expected =
      member.vouched || (record.state == ExecutorState::Draining && member.attempts.empty());
  if (expected) reason = record.note;
  record.was_lost = record.was_lost || !expected;
  const std::string text =
      fmt::format("executor {} {}: {}", record.name, expected ? "left" : "is lost", reason);
  expected ? state.note(text) : state.warn(text);
  if (record.state == ExecutorState::Starting && record.is_launched() && !member.inherited)
    note_failed_start(state, member, reason);
  member.blameless = member.blameless || !member.registered || even_if_alive;
  set_executor_state(state, member, ExecutorState::Ending, std::move(reason));
  if (member.registered && !member.vouched) turn_away(state, record.name);
  state.out.actions.emplace_back(
      Reap{record, even_if_alive || record.is_launched() || !member.registered, member.vouched});
}

void on_reaped(State& state, ExecutorId id, bool confirmed, const std::vector<Message>& spool) {
  Member& member = state.members.at(id);
  for (const Message& message : spool) {
    if (const auto* report = std::get_if<Report>(&message.body)) on_report(state, member, *report);
    if (const auto* finish = std::get_if<Finish>(&message.body)) on_finish(state, member, *finish);
  }
  while (!member.attempts.empty()) {
    const AttemptId attempt =
        member.attempts.rbegin()->second;  // Last first, so that none moves up.
    const bool is_suspect = !member.blameless && !state.lined_up.contains(attempt);
    const RunId run = state.attempt_of(attempt)->run;
    end_rank(state, member, attempt,
             {is_suspect ? Ending::Lost : Ending::Interrupted,
              fmt::format("executor {} ended ({})", member.record.name, member.record.note)});
    if (confirmed || member.vouched) continue;
    state.run(run).folder_in_doubt = true;
    state.out.trials.insert(run.trial);  // While other ranks are open, nothing else would store it.
  }
  set_executor_state(state, member, ExecutorState::Gone, member.record.note);
  state.out.actions.emplace_back(Forget{member.record.name});
  state.members.erase(id);
}

}  // namespace assay::core
