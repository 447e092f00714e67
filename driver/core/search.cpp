#include "driver/core/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"

namespace assay::core {

Search::Search(const Context& context, Outbox& outbox, Policy& policy, const Standings& standings,
               Trials& trials, const Attempts& attempts, StudyState last_ending)
    : context_(context),
      outbox_(outbox),
      policy_(policy),
      standings_(standings),
      trials_(trials),
      attempts_(attempts) {
  requeue_strays();
  const bool may_add_runs = context.options.searches && !limit_reached() && !is_near_deadline(0);
  const bool has_repeats =
      may_add_runs && (spec_.repeats.count > 1 || !spec_.repeats.listed.empty());
  for (const TrialId id : trials_.table().not_done()) {
    const Trial& trial = trials_[id];
    const bool is_uncovered = !is_finished(trial.state) && trial.origin == Origin::Search &&
                              trial.revision != context.options.revision && !covers(trial);
    if (!is_uncovered && trial.outdated.empty()) continue;
    for (const RunId run : runs_of(trial))
      trials_.stop(
          run, {.reason = "its configuration is no longer in the study", .cause = StopCause::Edit});
  }
  if (may_add_runs) requeue_after_edits();
  // What made the study give up was most likely no fault of these configurations.
  const bool retries = last_ending == StudyState::GaveUp && context.options.searches;
  if (has_repeats || retries) {
    trials_.table().for_each([&](const Trial& trial) {
      const bool is_sound = !is_finished(trial.state) || trial.state == TrialState::Completed;
      if (trial.is_excluded()) return;
      if (has_repeats && is_sound) trials_.top_up(trial);
      if (retries && trial.state == TrialState::Failed && covers(trial)) trials_.retry(trial.id);
    });
  }
  count_remaining();
  // A guess that is added to a study whose budget is spent still runs.
  if (spec_.guess && may_add_runs && remaining_ == 0) {
    Candidate guess = candidate_of(complete_named(spec_, *spec_.guess, context.seed), "guess");
    if (!trials_.keys().contains(guess.key)) trials_.create(std::move(guess), Origin::User);
  }
  failed_at_start_ = trials_.tally().count(TrialState::Failed);
}

// An edit that stopped a trial may have been undone, and a trial may since have become the guess.
void Search::requeue_after_edits() {
  const auto guess =
      spec_.guess ? std::optional(exact_key_of(complete_named(spec_, *spec_.guess, context_.seed)))
                  : std::nullopt;
  std::vector<TrialId> ids;
  trials_.table().for_each_summary([&](const Trial& trial) {
    const auto was_edited_out = [](const Run& run) {
      return run.state == TrialState::Stopped && run.stop && run.stop->cause == StopCause::Edit;
    };
    const bool is_new_guess =
        trial.exact_key == guess && !trial.runs_to_end && !spec_.search_traits.breeds;
    if (!trial.is_excluded() && (is_new_guess || std::ranges::any_of(trial.runs, was_edited_out)))
      ids.push_back(trial.id);
  });
  for (const TrialId id : ids) {
    const Trial& trial = trials_[id];
    if (trial.exact_key == guess && is_finished(trial.state)) trials_.run_to_end(id);
    if (trial.origin == Origin::Search && !covers(trial)) continue;
    for (const RunId run : runs_of(trial)) {
      const auto& stop = trials_.run(run).stop;
      if (trials_.run(run).state == TrialState::Stopped && stop &&
          (stop->cause == StopCause::Edit ||
           (stop->cause == StopCause::Rule && trial.exact_key == guess)))
        trials_.start_over(run);
    }
  }
}

void Search::requeue_strays() {
  std::set<RunId> attempted;
  for (const auto& [id, attempt] : attempts_.open()) attempted.insert(attempt.run);
  for (const TrialId trial : trials_.table().not_done()) {
    for (const RunId id : runs_of(trials_[trial])) {
      const Run& run = trials_.run(id);
      if (is_finished(run.state)) continue;
      if (!spec_.stopping.pauses && run.stop && run.stop->state == TrialState::Paused)
        trials_.edit(id).stop.reset();
      const bool is_freed = !spec_.stopping.pauses && run.budget;
      if (is_freed) trials_.edit(id).budget.reset();
      if (!attempted.contains(id) && (run.state == TrialState::Running || is_freed))
        trials_.set_state(id, TrialState::Queued);
    }
  }
}

void Search::count_remaining() {
  remaining_ = is_exhausted_ ? 0 : policy_.size();
  if (remaining_ > 0)
    trials_.table().for_each([&](const Trial& trial) { *remaining_ -= covers(trial) ? 1 : 0; });
  if (const auto budget = spec_.trials)
    remaining_ = std::min(remaining_.value_or(*budget), *budget - trials_.searched());
  if (remaining_ && *remaining_ < 0) remaining_ = 0;
  if (phase_ == SearchPhase::Retesting && may_start()) phase_ = SearchPhase::Searching;
}

bool Search::may_start() const {
  return context_.options.searches && remaining_ != 0 && !failure_ && !limit_;
}

bool Search::may_resume() const {
  return context_.options.searches && !trials_.in(RunPhase::Paused).empty();
}

bool Search::has_work() const {
  return !trials_.in(RunPhase::Queued).empty() || may_start() || may_resume();
}

std::int64_t Search::runs_left() const {
  const std::int64_t new_trials = may_start() ? remaining_.value_or(kMostParallel) : 0;
  return attempts_.running() + attempts_.count(AttemptPhase::Prefetched) +
         std::ssize(trials_.in(RunPhase::Queued)) + std::ssize(trials_.in(RunPhase::Paused)) +
         new_trials * spec_.runs_per_trial();
}

bool Search::is_off_to_a_bad_start(bool has_failed_after_reporting) const {
  const std::int64_t failed = trials_.tally().count(TrialState::Failed);
  if (spec_.give_up_after == 0 || !context_.options.searches || !has_work() ||
      failed < trials_.tally().finished() || failed - failed_at_start_ < spec_.give_up_after)
    return false;
  return has_failed_after_reporting ||
         std::ranges::none_of(attempts_.open(), [&](const auto& entry) {
           return trials_.run(entry.second.run).steps > 0;
         });
}

std::optional<RunId> Search::next_run(const std::set<RunId>& passed_over) {
  const std::set<RunId>& queue = trials_.in(RunPhase::Queued);
  while (queue.size() == passed_over.size() && (may_start() || may_resume())) {
    const bool could_start = may_start();
    NextStep step = ask_policy();
    if (auto* candidate = std::get_if<Candidate>(&step)) {
      start(std::move(*candidate));
    } else if (const auto* move = std::get_if<Move>(&step)) {
      carry_out(*move);
    } else if (std::holds_alternative<Exhausted>(step)) {
      is_exhausted_ = true;
      remaining_ = 0;
    } else if (!could_start && trials_.tally().count(TrialState::Running) == 0 && queue.empty()) {
      stop_paused("others did better", StopCause::Rule);
    } else if (could_start == may_start()) {
      break;
    }
  }
  const auto next =
      std::ranges::find_if(queue, [&](RunId id) { return !passed_over.contains(id); });
  return next != queue.end() ? std::optional(*next) : std::nullopt;
}

NextStep Search::ask_policy() try {
  return policy_.choose({.next_trial = trials_.table().size(),
                         .may_start = may_start() && has_time_for_another(),
                         .may_resume = may_resume(),
                         .is_idle = trials_.tally().count(TrialState::Running) == 0 &&
                                    trials_.in(RunPhase::Queued).empty(),
                         .steps_left = trials_.affordable_steps()},
                        trials_.keys());
} catch (const Error& failure) {
  failure_ = failure.what();  // Running trials still finish.
  outbox_.warn(fmt::format("the search cannot go on: {}", failure.what()));
  return Wait{};
}

void Search::start(Candidate candidate) {
  const TrialId id = trials_.table().size();
  if (spec_.search_traits.switches_methods && !candidate.is_random &&
      std::exchange(method_, candidate.method) != candidate.method)
    outbox_.note(fmt::format("from trial {} on, the search uses {}", id, method_));
  if (candidate.is_stand_in && !std::exchange(has_used_stand_in_, true))
    outbox_.warn(fmt::format(
        "the search's model is too slow for trials this short, so trial {} and perhaps others are "
        "drawn at random. `method` in `assay trials --json` says which",
        id));
  trials_.create(std::move(candidate), Origin::Search);
  if (remaining_) --*remaining_;
}

void Search::carry_out(const Move& move) {
  for (const RunId id : repeats_of(trials_[move.trial])) {
    if (move.verdict.decision == Decision::Stop) {
      const double step = paused_step(id);
      trials_.stop(id, {fmt::format("at step {} {}", step, move.verdict.reason), step});
    } else if (trials_.run(id).state == TrialState::Paused) {
      trials_.edit(id).budget = move.verdict.budget;
      trials_.edit(id).reason.clear();
      trials_.set_state(id, TrialState::Queued);
    }
  }
}

// A run pauses at its first report on or after a rung, unless it was told to train up to that rung.
double Search::paused_step(RunId id) const {
  const Sample* last = last_report(trials_.run(id), spec_.objectives.front().metric);
  return spec_.stopping.by_budget || last == nullptr ? trials_.run(id).budget.value_or(0)
                                                     : last->step;
}

void Search::stop_paused(const std::string& reason, StopCause cause) {
  for (const RunId id : std::set(trials_.in(RunPhase::Paused))) {
    const double step = paused_step(id);
    trials_.stop(id, {.reason = fmt::format("it was paused at step {}, and {}", step, reason),
                      .step = step,
                      .cause = cause});
  }
}

bool Search::conclude(Conclusion conclusion) {
  if (conclusion_) return false;
  outbox_.note("the study is ending: " + conclusion.reason);
  conclusion_ = std::move(conclusion);
  phase_ = SearchPhase::Draining;
  return true;
}

void Search::check() const {
  const bool is_ending = phase_ == SearchPhase::Draining || phase_ == SearchPhase::Over;
  ASSAY_ASSERT(conclusion_.has_value() == is_ending);
  ASSAY_ASSERT(phase_ != SearchPhase::Retesting || !may_start());
  ASSAY_ASSERT(phase_ != SearchPhase::Over || attempts_.open().empty());
  ASSAY_ASSERT(!spec_.trials ||
               (remaining_ >= 0 &&
                remaining_ <= std::max<std::int64_t>(*spec_.trials - trials_.searched(), 0)));
}

}  // namespace assay::core
