#include "driver/core/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"

namespace assay::core {
namespace {

RunPhase phase_of(TrialState state) {
  switch (state) {
    case TrialState::Queued: return RunPhase::Queued;
    case TrialState::Running: return RunPhase::Running;
    case TrialState::Paused: return RunPhase::Paused;
    default: return RunPhase::Finished;
  }
}

int gravity_of(const StopOrder& order) {
  return order.state == TrialState::Paused ? 0 : order.state == TrialState::Stopped ? 1 : 2;
}

}  // namespace

Trials::Trials(const Context& context, Outbox& outbox, Policy& policy, Standings& standings,
               StoredStudy& stored)
    : context_(context),
      outbox_(outbox),
      policy_(policy),
      standings_(standings),
      table_(std::move(stored.trials)),
      curves_{.ranks = std::move(stored.rank_curves)},
      runs_{{RunPhase::Queued, {}},
            {RunPhase::Prefetched, {}},
            {RunPhase::Running, {}},
            {RunPhase::Paused, {}}},
      tally_{.steps = stored.progress.steps} {
  for (auto& [run, histories] : stored.histories) curves_.tracks.emplace(run, std::move(histories));
  tally_.run_seconds = stored.progress.run_seconds;
  tally_.discarded_seconds = stored.progress.discarded_seconds;
  tally_.discarded_gpu_seconds = stored.progress.discarded_gpu_seconds;
  // A study from 0.2 has no record of its GPUs, so they are taken to have been as now.
  tally_.gpu_seconds = stored.progress.gpu_seconds > 0
                           ? stored.progress.gpu_seconds
                           : tally_.run_seconds * spec_.resources.gpus_per_run();
  keys_.reserve(table_.size());
  std::vector<std::pair<std::int64_t, TrialId>> history;
  table_.for_each_summary([&](const Trial& trial) {
    if (trial.outdated.empty()) keys_.insert(trial.exact_key);
    ++tally_.count(trial.state);
    count_against_budget(trial, 1);
    for (const Run& run : trial.runs) note_cost(run);
    standings_.update(trial);
    const std::string& code = trial.runs.front().code;
    if (gives_value(trial.state) && !code.empty()) codes_.insert(code);
    if (!trial.is_done()) {
      for (const RunId id : runs_of(trial)) index(id, phase_of(trial.runs[id.repeat].state));
    }
    last_finished_as_ = std::max(last_finished_as_, trial.finished_as);
    if ((policy_.traits().learns || policy_.traits().judges) && trial.outdated.empty())
      history.emplace_back(is_finished(trial.state) ? trial.finished_as : INT64_MAX, trial.id);
  });
  std::ranges::sort(history);
  for (const auto& [place, id] : history) observe(table_.copy_of(id));
}

void Trials::set_discarded(TrialId id, bool is_discarded) {
  Trial& trial = table_[id];
  count_against_budget(trial, -1);
  trial.is_discarded = is_discarded;
  count_against_budget(trial, 1);
  dirty_.insert(id);
  standings_.update(trial);
  observe(trial);
  spared_.erase(id);
  if (!is_discarded && spec_.keep_best && is_finished(trial.state))
    spared_[id] = trial.retests() > 0;
}

void Trials::run_to_end(TrialId id) {
  table_[id].runs_to_end = true;
  dirty_.insert(id);
}

Run& Trials::edit(RunId id) {
  dirty_.insert(id.trial);
  return table_[id.trial].runs.at(id.repeat);
}

void Trials::index(RunId id, RunPhase phase) {
  for (auto& [other, runs] : runs_) runs.erase(id);
  if (phase != RunPhase::Finished) runs_.at(phase).insert(id);
}

// What the user adds, or runs again by itself, goes straight to the end.
void Trials::set_first_budget(const Trial& trial, Run& run) const {
  run.reached = trial.first_step;
  if (!spec_.stopping.pauses || !context_.options.searches || trial.runs_to_end || run.is_retest)
    return;
  run.budget = policy_.first_budget(trial.id, trial.first_step);
  for (const Run& other : trial.runs) {  // It catches up with the others.
    if (other.state == TrialState::Completed) {
      run.budget = INFINITY;
    } else if (!is_finished(other.state)) {
      run.budget = std::max(run.budget, other.budget);
    }
  }
}

TrialId Trials::create(Candidate candidate, Origin origin) {
  const TrialId id = table_.size();
  Trial trial{.id = id,
              .revision = context_.options.revision,
              .origin = origin,
              .variant = candidate.variant,
              .key = candidate.variant.empty() ? key_of(candidate.params) : candidate.key,
              .params = std::move(candidate.params),
              .method = std::move(candidate.method),
              .parent = candidate.parent,
              .exact_key = candidate.key,
              .runs_to_end = candidate.runs_to_end || origin == Origin::User};
  if (trial.parent) trial.first_step = run({*trial.parent, 0}).budget.value_or(0);
  for (const std::int64_t seed : seeds_) {
    for (const std::string& fold : spec_.folds) {
      index({id, std::ssize(trial.runs)}, RunPhase::Queued);
      trial.runs.push_back({.seed = seed,
                            .folder = folder_of_run(id, seed, fold, seeds_.size() == 1),
                            .fold = fold});
      set_first_budget(trial, trial.runs.back());
    }
  }
  observe(trial);
  standings_.update(trial);
  table_.add(std::move(trial));
  keys_.insert(candidate.key);
  ++tally_.count(TrialState::Queued);
  if (origin == Origin::Search) ++searched_;
  dirty_.insert(id);
  return id;
}

void Trials::add_seed(TrialId id, std::int64_t seed, bool is_retest) {
  Trial& trial = table_[id];
  if (std::ranges::count(trial.runs, seed, &Run::seed) > 0) return;
  for (const std::string& fold : spec_.folds) {
    trial.runs.push_back({.seed = seed,
                          .folder = folder_of_run(id, seed, fold, false),
                          .is_retest = is_retest,
                          .fold = fold});
    set_first_budget(trial, trial.runs.back());
    set_state({id, std::ssize(trial.runs) - 1}, TrialState::Queued);
  }
}

void Trials::top_up(const Trial& trial) {
  // Drawn seeds change with the study's own, which is no reason to run anything again.
  std::int64_t missing = spec_.repeats.listed.empty()
                             ? spec_.repeats.count - trial.repeats() / std::ssize(spec_.folds)
                             : INT64_MAX;
  for (const std::int64_t seed : seeds_) {
    if (std::ranges::count(trial.runs, seed, &Run::seed) == 0 && missing-- > 0)
      add_seed(trial.id, seed, false);
  }
}

void Trials::observe(const Trial& trial) {
  if ((policy_.traits().learns || policy_.traits().judges) && trial.outdated.empty())
    policy_.observe(observation_of(trial, spec_));
}

void Trials::hand_out(RunId id, RunPhase phase) {
  ASSAY_ASSERT(in(RunPhase::Queued).contains(id));
  table_[id.trial].revision = context_.options.revision;
  dirty_.insert(id.trial);
  phase == RunPhase::Running ? set_state(id, TrialState::Running) : index(id, phase);
}

void Trials::set_state(RunId id, TrialState next) {
  Trial& trial = table_[id.trial];
  edit(id).state = next;
  index(id, phase_of(next));
  if (!run(id).is_retest) {
    --tally_.count(trial.state);
    aggregate(trial);
    check_requirements(trial, spec_);
    ++tally_.count(trial.state);
    standings_.update(trial);
    if (is_finished(trial.state)) trial.finished_as = ++last_finished_as_;
    if (next != TrialState::Running) observe(trial);
  }
  review_checkpoints(trial);
}

void Trials::pause(RunId id, std::string reason) {
  outbox_.note(fmt::format("trial {} is paused: {}", id.trial, reason));
  edit(id).stop.reset();
  edit(id).reason = std::move(reason);
  set_state(id, TrialState::Paused);
}

void Trials::finish(RunId id, TrialState ending, std::string reason) {
  Run& run = edit(id);
  run.reason = std::move(reason);
  if (const Track* track = curves_.find(id); gives_value(ending)) {
    evaluate(
        run,
        track != nullptr ? track->histories() : std::vector<MetricHistory>(spec_.objectives.size()),
        spec_.objectives);
  }
  if (!run.earlier.empty()) ending = settle_retry(id, ending);
  if (run.is_retest) curves_.tracks.erase(id);
  curves_.ranks.erase(id);
  set_state(id, ending);
  note_cost(run);
  const bool ends_trial = !run.is_retest && is_finished(table_[id.trial].state);
  if (ends_trial) close_tracks(table_[id.trial]);
  outbox_.add(Announce{id, ends_trial});
}

// The new result replaces the earlier one if it has a value, from a run that got as far.
TrialState Trials::settle_retry(RunId id, TrialState ending) {
  constexpr std::string_view kMark = ". It was run again";
  constexpr std::string_view kFiles = ", with its files in ";
  Run& run = edit(id);
  const EarlierResult& earlier = run.earlier.front();
  if (!run.values.empty() && (ending == TrialState::Completed || run.steps >= earlier.steps)) {
    run.earlier.clear();
    curves_.unstored.push_back({.run = id.earlier(), .erase_all = true});
    return ending;
  }
  // After an earlier retry has failed, the reason already says where the files have gone.
  const std::size_t told = earlier.reason.rfind(kFiles);
  const std::string files = told != std::string::npos ? earlier.reason.substr(told)
                            : run.attempts > earlier.attempt
                                ? fmt::format("{}{}/{}", kFiles, layout::kAttempts, earlier.attempt)
                                : "";
  const std::string note = fmt::format("{} and {} ({}), so this result stands{}", kMark,
                                       name_of(ending), printable(run.reason, 300), files);
  restore_earlier_result(run);
  run.reason = run.reason.substr(0, run.reason.find(kMark)) + note;
  curves_.tracks.erase(id);
  curves_.unstored.push_back({.run = id, .erase_all = true, .moved_from = id.earlier()});
  return run.state;
}

void Trials::close_tracks(const Trial& trial) {
  std::vector<Curve> curves;
  for (const RunId id : repeats_of(trial)) {
    auto track = curves_.tracks.extract(id);
    if (policy_.traits().judges && track && gives_value(run(id).state))
      curves.push_back(track.mapped().bests(spec_.objectives.front()));
  }
  if (!curves.empty() && gives_value(trial.state) && !trial.shortfall && !trial.is_excluded())
    policy_.observe_curve(mean_of_curves(curves), trial.runs.front().earlier_passes.size());
}

void Trials::start_over(RunId id) {
  Run& run = edit(id);
  run = {.seed = run.seed,
         .attempts = run.attempts,
         .failures = run.failures,
         .failed_attempt = run.attempts,
         .folder = run.folder,
         .folder_in_doubt = run.folder_in_doubt,
         .earlier_folders = run.earlier_folders,
         .is_retest = run.is_retest,
         .fold = run.fold,
         .least_memory_bytes = run.least_memory_bytes,
         .least_gpus = run.least_gpus,
         .earlier = run.earlier};
  curves_.tracks.erase(id);
  curves_.ranks.erase(id);
  curves_.unstored.push_back({.run = id, .erase_all = true});
  set_first_budget(table_[id.trial], run);
  set_state(id, TrialState::Queued);
}

void Trials::retry(TrialId trial, bool only_failed) {
  for (const RunId id : runs_of(table_[trial])) {
    Run& run = table_[trial].runs[id.repeat];
    const TrialState state = run.state;
    const bool falls_short =
        is_finished(state) && (state != TrialState::Completed || run.is_in_doubt());
    if (only_failed ? state != TrialState::Failed : !falls_short) continue;
    run.failures = 0;
    if (!run.values.empty() && gives_value(state)) {
      run.earlier = {{state, run.reason, run.stop, run.values, run.peak, run.peak_step, run.metrics,
                      run.steps, run.seconds, run.rung_values, run.attempts}};
      curves_.unstored.push_back({.run = id.earlier(), .erase_all = true, .moved_from = id});
    }
    start_over(id);
  }
}

void Trials::stop(RunId id, const StopOrder& order) {
  const std::optional<StopOrder>& earlier = run(id).stop;
  if (is_finished(run(id).state) || (earlier && gravity_of(*earlier) >= gravity_of(order))) return;
  edit(id).stop = order;
  const bool has_no_attempt =
      in(RunPhase::Queued).contains(id) || in(RunPhase::Paused).contains(id);
  has_no_attempt ? finish(id, order.state, order.reason) : to_stop_.push_back(id);
}

void Trials::stop_repeats(TrialId id, const StopOrder& order) {
  for (const RunId run : repeats_of(table_[id])) stop(run, order);
}

void Trials::take_changes(Changes& changes) {
  for (const TrialId id : std::exchange(dirty_, {})) changes.trials.push_back(table_[id]);
  changes.points = std::exchange(curves_.unstored, {});
  table_.compact(changes.trials);
}

void Trials::check() const {
  Progress counted;
  table_.for_each_summary([&](const Trial& trial) {
    ++counted.count(trial.state);
    Trial derived = trial;
    aggregate(derived);
    ASSAY_ASSERT(derived.state == trial.state && derived.values == trial.values);
    for (const RunId id : runs_of(trial)) {
      const RunPhase stored = phase_of(trial.runs[id.repeat].state);
      const bool is_prefetched =
          stored == RunPhase::Queued && in(RunPhase::Prefetched).contains(id);
      for (const auto& [phase, runs] : runs_)
        ASSAY_ASSERT(runs.contains(id) ==
                     (phase == (is_prefetched ? RunPhase::Prefetched : stored)));
    }
  });
  ASSAY_ASSERT(counted.counts == tally_.counts);
}

}  // namespace assay::core
