#include "driver/core/blame.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/core/fleet.hpp"
#include "driver/core/schedule.hpp"
#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

constexpr std::int64_t kStrikes = 3;

// Local executors share the driver's host and environment, so another would do no better.
bool can_be_replaced(const State& state, const Member& member) {
  return member.record.launcher != LauncherKind::Local && member.takes_work() &&
         std::ranges::any_of(state.members, [&](const auto& other) {
           return &other.second != &member && other.second.takes_work();
         });
}

// The trial failed on another executor as well, which speaks for the one that was set aside.
void exonerate(State& state, TrialId trial) {
  for (auto node = state.suspect_nodes.begin(); node != state.suspect_nodes.end();) {
    const bool is_cleared = node->second.erase(trial) == 1 && node->second.empty();
    node = is_cleared ? state.suspect_nodes.erase(node) : std::next(node);
  }
  for (auto& [id, member] : state.members) {
    if (member.failures.erase(trial) == 0 || !member.failures.empty()) continue;
    if (member.record.state != ExecutorState::SetAside) continue;
    state.note(fmt::format("executor {} is used again: its trials fail elsewhere too",
                           member.record.name));
    set_executor_state(state, member, ExecutorState::Active, "");
  }
}

void set_aside(State& state, Member& member, const std::string& reason) {
  state.warn(fmt::format(
      "executor {} on {} is set aside: {}", member.record.name,
      member.record.node.empty() ? member.record.process.host : member.record.node, reason));
  set_executor_state(state, member, ExecutorState::SetAside, reason);
  if (!member.record.node.empty()) state.suspect_nodes[member.record.node] = member.failures;
}

void weigh_failure(State& state, Member& member, TrialId trial) {
  if (!member.failures.contains(trial) && state.on_second_opinion.contains(trial)) {
    exonerate(state, trial);
    return;
  }
  if (member.has_succeeded || member.record.launcher == LauncherKind::Local) return;
  member.failures.insert(trial);
  if (std::ssize(member.failures) >= kStrikes && can_be_replaced(state, member)) {
    set_aside(state, member, "every trial has failed there. They run again elsewhere");
  }
  if (member.record.state != ExecutorState::SetAside) return;
  for (const TrialId failed : member.failures) {
    const bool is_new = state.on_second_opinion.insert(failed).second;
    if (is_new) retry_trial(state, failed, true);
  }
}

}  // namespace

void weigh_outcome(State& state, Member& member, RunId run, const Outcome& outcome) {
  member.faults_in_a_row = outcome.ending == Ending::Faulted ? member.faults_in_a_row + 1 : 0;
  if (member.faults_in_a_row >= kStrikes && member.takes_work()) {
    if (can_be_replaced(state, member)) {
      set_aside(state, member, outcome.detail);
    } else {
      conclude(state, {StudyState::Failed, fmt::format("executor {} cannot run trials: {}",
                                                       member.record.name, outcome.detail)});
    }
  }
  const TrialState result = state.run(run).state;
  if (result == TrialState::Failed && outcome.ending <= Ending::TimedOut) {
    weigh_failure(state, member, run.trial);
  } else if (is_finished(result) && result != TrialState::Failed && member.takes_work()) {
    member.has_succeeded = true;
    member.failures.clear();
  }
}

}  // namespace assay::core
