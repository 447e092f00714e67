#include "driver/core/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/names.hpp"
#include "common/space/json.hpp"
#include "driver/core/attempts.hpp"
#include "driver/core/fleet.hpp"
#include "driver/core/schedule.hpp"
#include "driver/core/trials.hpp"

namespace assay::core {
namespace {

const Trial& trial_named(const State& state, TrialId id) {
  if (id < 0 || id >= state.trials.size()) {
    throw UsageError(fmt::format("there is no trial {}: the study has {}, numbered from 0", id,
                                 count_of(state.trials.size(), "trial")));
  }
  return state.trials[id];
}

Reply stop(State& state, const Request& request) {
  if (request.trials.empty()) {
    conclude(state, {StudyState::Interrupted, "`assay stop` interrupted it", true});
    return {.text = "the study is interrupted, and `assay run` continues it"};
  }
  const Trial& trial = trial_named(state, request.trials.front());
  if (trial.is_done()) {
    return {.text = fmt::format("trial {} has already finished: it is {}", trial.id,
                                name_of(trial.state))};
  }
  for (RunId run{trial.id, 0}; run.repeat < std::ssize(trial.runs); ++run.repeat) {
    stop_run(state, run, {"stopped by the user"});
  }
  return {.text = fmt::format("trial {} is {}", trial.id,
                              trial.is_done() ? "stopped" : "being stopped"),
          .trials = {trial.id}};
}

Reply retry(State& state, const Request& request) {
  const auto has_failed_run = [](const Trial& trial) {
    return std::ranges::count(trial.runs, TrialState::Failed, &Run::state) > 0;
  };
  std::set<TrialId> chosen;
  for (const TrialId id : request.trials) {
    const TrialState now = trial_named(state, id).state;
    if (now <= TrialState::Completed && !has_failed_run(state.trials[id]) &&
        !std::ranges::any_of(state.trials[id].runs, &Run::is_in_doubt)) {
      throw UsageError(
          fmt::format("trial {} is {}. Only a failed, stopped or diverged one can be retried", id,
                      name_of(now)));
    }
    chosen.insert(id);
  }
  if (request.trials.empty()) {
    state.trials.for_each_summary([&](const Trial& trial) {
      if (has_failed_run(trial)) chosen.insert(trial.id);
    });
  }
  for (const TrialId id : std::set(chosen)) {
    if (has_every_parameter(state, state.trials[id])) continue;
    if (!request.trials.empty())
      throw UsageError(
          fmt::format("trial {} lacks a parameter that the study has gained since. Run its values "
                      "with `assay add`",
                      id));
    chosen.erase(id);
  }
  for (const TrialId id : chosen) retry_trial(state, id, request.trials.empty());
  if (chosen.empty())
    return {.text = "no trial has failed" + std::string(state.progress.count(TrialState::Failed) > 0
                                                            ? " with the study's present parameters"
                                                            : "")};
  return {.text = fmt::format("queued {} again", count_of(std::ssize(chosen), "trial")),
          .trials = {chosen.begin(), chosen.end()}};
}

Reply add(State& state, const Request& request) {
  if (!state.spec.variants.empty()) {
    throw UsageError(
        "an ablation runs its variants only. Add one under `ablation.variants` and run it again");
  }
  const Random stream = Random(state.progress.seed).derive("add").derive(state.trials.size());
  Candidate candidate = candidate_of(complete(state.spec.space, request.values, stream));
  if (state.keys.contains(candidate.key)) {
    Reply reply;
    state.trials.for_each_summary([&](const Trial& twin) {
      if (twin.key == candidate.key)
        reply.text = fmt::format("trial {} has this configuration already, and is {}", twin.id,
                                 name_of(twin.state));
    });
    return reply;
  }
  const TrialId id = create_trial(state, std::move(candidate), Origin::User);
  count_remaining(state);
  return {.text = fmt::format("queued trial {}: {}", id, describe(state.trials[id].params)),
          .trials = {id}};
}

Reply drain_executor(State& state, const Request& request) {
  Member* member = find_member(state, request.executor);
  if (member == nullptr) {
    Strings names;
    for (const auto& [id, other] : state.members) names.push_back(other.record.name);
    throw UsageError(fmt::format("no executor is called '{}'. `assay status` lists them.{}",
                                 printable(request.executor, 60),
                                 suggest(request.executor, names)));
  }
  if (state.launched.contains(member->record.id)) ++state.handed_back;
  drain(state, *member, "the user drained it");
  return {.text = fmt::format("executor {} leaves {}", request.executor,
                              member->attempts.empty() ? "now" : "when its trials have finished")};
}

Reply set(State& state, const Request& request) {
  for (const auto& [key, value] : request.values) {
    const bool sizes_jobs = key == "executors" && is_cluster(state.spec.launcher.kind);
    if (key != "parallel" && key != "trials" && !sizes_jobs) {
      throw UsageError(
          fmt::format("only `parallel`, `trials` and a cluster's `executors` can change while a "
                      "study runs. For "
                      "'{}', stop it, edit its file and run it again",
                      printable(key, 60)));
    }
    const std::int64_t most = key == "trials" ? kMostTrials : kMostParallel;
    const auto* number = value.as<std::int64_t>();
    if (number == nullptr || *number < 1 || *number > most) {
      throw UsageError(fmt::format("`{}` must be a whole number from 1 to {}", key, most));
    }
  }
  for (const auto& [key, value] : request.values) {
    StudySpec& spec = state.spec;
    (key == "parallel" ? spec.parallel
     : key == "trials" ? spec.trials
                       : spec.executors) = *value.as<std::int64_t>();
    if (key != "trials") state.handed_back = 0;
  }
  count_remaining(state);
  return {.text = fmt::format("{} until this driver ends", describe(request.values))};
}

// All that `assay logs -f` needs, which spares the driver a copy of the whole store.
Reply locate(const State& state, const Request& request) {
  const TrialId id = request.trials.empty() ? -1 : request.trials.front();
  List runs;
  if (id >= 0 && id < state.trials.size()) {
    for (const Trial trial = state.trials.copy_of(id); const Run& run : trial.runs)
      runs.emplace_back(
          Map{{"seed", run.seed}, {"folder", run.folder}, {"state", name_of(run.state)}});
  }
  return {.text = to_json(Map{{"runs", runs}, {"total", state.progress.total}})};
}

Reply carry_out(State& state, const Request& request) {
  if (state.conclusion && request.verb != Verb::Stop) {
    throw UsageError("the study is just ending. Try again in a moment");
  }
  switch (request.verb) {
    case Verb::Stop: return stop(state, request);
    case Verb::Retry: return retry(state, request);
    case Verb::Add: return add(state, request);
    case Verb::Drain: return drain_executor(state, request);
    case Verb::Set: return set(state, request);
    default: throw UsageError("that is not a request for the study");
  }
}

}  // namespace

Reply on_request(State& state, const Request& request) {
  try {
    if (request.verb == Verb::Locate) return locate(state, request);
    Reply reply = carry_out(state, request);
    state.note(fmt::format("{}: {}", name_of(request.verb), reply.text));
    return reply;
  } catch (const Error& refusal) {
    return {.ok = false, .text = refusal.what()};
  }
}

}  // namespace assay::core
