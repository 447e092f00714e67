#include "driver/terminal/summary.hpp"

#include <fmt/format.h>

#include "common/command/words.hpp"
#include "common/os/files.hpp"
#include "driver/view/ablation_report.hpp"
#include "driver/view/advice.hpp"
#include "driver/view/finalists.hpp"
#include "driver/view/prediction.hpp"
#include "driver/view/reading.hpp"
#include "driver/view/review.hpp"
#include "driver/view/status.hpp"
#include "driver/view/table.hpp"
#include "driver/view/trial_json.hpp"

namespace assay {
namespace {

std::string argument_for(const StudyView& study) { return shell_quote(shown_path(study.dir)); }

std::string headline(const StudyView& study, const Progress& progress) {
  Strings counts;
  for (const char* name : names_of(TrialState{})) {
    const std::int64_t count = progress.count(from_name<TrialState>(name).value_or(TrialState{}));
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name));
  }
  const std::string note = note_of(study, progress);
  return fmt::format("{}: {} after {}{}\n{}{} finished{}{}\n", printable(study.spec.name),
                     state_of(study, progress), format_duration(from_seconds(progress.seconds)),
                     note.empty() ? "" : " (" + printable(note, 600) + ")",
                     progress.total ? fmt::format("{} of ", progress.finished()) : "",
                     count_of(progress.total.value_or(progress.finished()), "trial"),
                     counts.empty() ? "" : ": ", join(counts, ", "));
}

// Describes the time that was used. Without GPUs, it returns a line only if notable time was
// wasted.
std::string usage_text(const Progress& progress) {
  constexpr double kNotableShare = 0.01;
  const auto hours = [](double seconds) {
    return fmt::format("{:.{}f}", seconds / 3600,
                       seconds == 0 || seconds >= 36'000 ? 0
                       : seconds >= 360                  ? 2
                                                         : 4);
  };
  if (const double allocated = allocated_gpu_seconds(progress); allocated > 0)
    return fmt::format("GPU hours: {} allocated, {} used ({:.0f}%), {} discarded\n",
                       hours(allocated), hours(progress.gpu_seconds),
                       100 * progress.gpu_seconds / allocated,
                       hours(progress.discarded_gpu_seconds));
  if (progress.discarded_seconds <= std::max(kNotableShare * progress.run_seconds, 1.0)) return "";
  return fmt::format("Run time: {} used, {} discarded when runs had to start again\n",
                     format_duration(from_seconds(progress.run_seconds)),
                     format_duration(from_seconds(progress.discarded_seconds)));
}

std::string executors_table(const std::vector<ExecutorRow>& live) {
  std::vector<Strings> rows{
      {"executor", "host", "pid or job", "state", "slots", "running trials", ""}};
  for (const auto& [executor, trials] : live) {
    Strings ids;
    for (const TrialId id : trials) ids.push_back(std::to_string(id));
    rows.push_back(
        {executor.name, executor.node.empty() ? executor.process.host : executor.node,
         is_cluster(executor.launcher) ? executor.job : std::to_string(executor.process.pid),
         name_of(executor.state), std::to_string(executor.slots),
         ids.empty() ? "-" : join(ids, ","), executor.note});
  }
  return format_table(rows);
}

std::string title_of(const StudyView& study, const Outcome& winner) {
  const StudySpec& spec = study.spec;
  return spec.groups.empty()
             ? "Best"
             : "Best for " + printable(describe(spec.groups[group_of(spec, winner.params)]));
}

// Describes the winner's value, which is the retest's if a retest named the winner.
std::string describe_winner(const StudyView& study, const Outcome& trial) {
  const std::vector<Finalist> finalists = finalists_of(study, trial);
  if (finalists.empty()) return describe_values(trial, study.spec.objectives);
  return fmt::format("{}={} on fresh seeds", study.spec.objectives.front().metric,
                     describe(finalists.front().fresh, finalists.front().trial.retest->seeds));
}

// With `use: last`, a run that overfits at the end can hide the best model of the study.
std::string note_on_peaks(const StudyView& study, const Review& review, const Outcome& winner) {
  const Objective& objective = study.spec.objectives.front();
  if (study.spec.objectives.size() > 1 || !study.spec.groups.empty() ||
      objective.use == Use::Best || study.spec.retest || winner.retest || !review.best_peak ||
      !study.standings().has_better_peak(*review.best_peak, winner))
    return "";
  return fmt::format(
      "\nWith `use: best` the winner would be trial {}, whose {} was {} at its best step.\n",
      review.best_peak->id, objective.metric, brief(review.best_peak->peak));
}

std::string set_aside_text(const StudyView& study, const Review& review, const Outcome& winner) {
  if (review.set_aside.empty()) return "";
  std::string text =
      fmt::format("\nSet aside, and so unable to win: {}.\n", describe_set_aside(review));
  const results::Standings standings = study.standings();
  if (const auto& other = review.best_set_aside;
      other && study.spec.groups.empty() && standings.has_better_value(*other, winner)) {
    text += fmt::format("Trial {} has {}, but {}.\n", other->id,
                        describe_values(*study.trial(other->id), study.spec.objectives),
                        printable(standings.why_not(*other), 600));
  }
  return text;
}

std::string best_step_text(const StudyView& study, const Outcome& trial) {
  if (study.spec.objectives.front().use != Use::Best) return "";
  const bool is_retested = !finalists_of(study, trial).empty();
  const Map metrics = reported_metrics(results::overall(
      trial, study.spec, is_retested ? results::Stage::Retest : results::Stage::Search));
  const auto step = is_retested ? std::nullopt : best_step_of(study.spec, trial);
  if (metrics.empty()) return "";
  return fmt::format("{}: {}\n",
                     step ? fmt::format("Its value is from step {}", format_number(*step))
                          : "At the best step of each run, on average",
                     printable(describe(metrics, 6), 600));
}

// Compares the winner with the user's guess by the search's values, since only those are on the
// same seeds.
std::string guess_text(const StudyView& study, const Outcome& winner) {
  const auto guess = guess_of(study);
  if (!guess || study.spec.objectives.size() > 1 ||
      group_of(study.spec, guess->params) != group_of(study.spec, winner.params))
    return "";
  if (guess->id == winner.id) return "That is your own guess: no other trial did better.\n";
  if (guess->values.empty())
    return is_finished(guess->state)
               ? fmt::format("Your guess, trial {}, gave no value to compare with.\n", guess->id)
               : "";
  const results::Standings standings = study.standings();
  const double gap = std::abs(winner.values.front() - guess->values.front());
  const double base = std::abs(guess->values.front());
  const std::string why_not = standings.why_not(*guess);
  return fmt::format(
      "{} is {} your guess, trial {}, which has {}{}.\n",
      winner.retest ? "In the search it" : "That",
      gap == 0 ? "level with"
               : fmt::format("{:.3g}{} {} than", gap,
                             base > 0 ? fmt::format(" ({:.1f}%)", 100 * gap / base) : "",
                             standings.has_better_value(winner, *guess) ? "better" : "worse"),
      guess->id, describe_values(*guess, study.spec.objectives),
      why_not.empty() ? "" : " but cannot win: " + printable(why_not, 600));
}

std::string next_steps(const StudyView& study, const Progress& progress) {
  const std::string argument = argument_for(study);
  std::string text;
  if (progress.ignores_parameters())
    return "\nMend that and run the same command: these trials start again. If they are meant to "
           "be alike, set `give_up_after: 0`.\n";
  if (progress.state == StudyState::GaveUp && progress.count(TrialState::Failed) == 0)
    return "\nMend the cause and run the same command.\n";
  if (progress.state == StudyState::GaveUp)
    return "\nMend the cause and run the same command: the failed trials start again. If failures "
           "are expected, set `give_up_after: 0`.\n";
  const StudySpec& spec = study.spec;
  if (progress.cut_trials > 0 && !study.driver && (spec.deadline || spec.has_compute_budget()))
    text += fmt::format(
        "{} cut short, and will go on if you raise the {}.\n",
        count_of(progress.cut_trials, "trial") + (progress.cut_trials == 1 ? " was" : " were"),
        !spec.deadline              ? "budget"
        : spec.has_compute_budget() ? "deadline or the budget"
                                    : "deadline");
  if (progress.count(TrialState::Failed) > 0) {
    text += fmt::format(
        "`assay trials {0}` says why trials failed, and `assay retry {0}` runs them again.\n",
        argument);
  }
  if (progress.short_trials > 0) {
    text += fmt::format(
        "Failed runs are missing from the value of {0}. `assay trials {1}` says why, and `assay "
        "retry {1}` runs them again.\n",
        count_of(progress.short_trials, "trial"), argument);
  }
  if (progress.state != StudyState::Finished && !study.driver && study.queued_driver.empty()) {
    text += fmt::format("The same command, or `assay run {}`, continues the study.\n", argument);
  }
  return text.empty() ? text : "\n" + text;
}

std::string advice_text(const StudyView& study) {
  std::string text;
  for (const Advice& advice : advice_for(study)) {
    text += "- " + printable(advice.text, 600) + "\n";
    Strings words{"assay", "run", shown_path(study.dir)};
    for (const std::string& setting : advice.settings) words = words + Strings{"--set", setting};
    if (advice.cost > 0) text += "    " + shell_line(words) + "\n";
  }
  return text.empty() ? "" : "\nWhat next?\n" + text;
}

std::string retest_text(const StudyView& study, const std::vector<Finalist>& finalists) {
  if (finalists.empty() && !study.spec.retest) return "";
  if (finalists.empty())
    return "\nNo retest has named a winner yet, so this value may owe something to luck.\n";
  std::vector<Strings> rows{{"trial", "in the search", "on fresh seeds", "behind by", "p", ""}};
  for (const Finalist& finalist : finalists) {
    const bool is_winner = rows.size() == 1;
    rows.push_back({std::to_string(finalist.trial.id), brief(finalist.trial.values.front()),
                    describe(finalist.fresh, finalist.trial.retest->seeds),
                    finalist.gap.mean ? fmt::format("{:.3g}", std::abs(*finalist.gap.mean)) : "",
                    finalist.p ? fmt::format("{:.2g}", *finalist.p) : "",
                    is_winner ? "winner" : standing_of(finalist)});
  }
  std::string text = "\nThe retest alone names the winner:\n" + format_table(rows);
  Strings level;
  for (const TrialId id : level_with_winner(finalists)) level.push_back(std::to_string(id));
  if (level.empty()) return text;
  return text + fmt::format(
                    "Trial {} cannot be told apart from trial{} {} at {}. Raise `retest.repeats` "
                    "to look closer.\n",
                    finalists.front().trial.id, level.size() > 1 ? "s" : "", join(level, ", "),
                    count_of(finalists.front().fresh.n, "seed"));
}

}  // namespace

std::string doubts_text(const StudyView& study) {
  std::string text;
  for (const Doubt& doubt : study.progress().doubts) {
    // A doubt about how a metric is read already ends with the setting that settles it.
    text += fmt::format("In doubt: {}{}\n", printable(doubt.text, 1000),
                        doubt.kind == "reading" ? "" : ". " + doubt.fix + ".");
  }
  return text;
}

std::string status_text(const StudyView& study) {
  const Progress progress = study.progress();
  std::string text = headline(study, progress) + usage_text(progress);
  if (!progress.best && progress.count(TrialState::Completed) > 0) {
    text += fmt::format("There is no winner. `assay best {}` says why.\n", argument_for(study));
  } else if (const auto leader = study.trial(progress.best.value_or(-1))) {
    for (const Outcome& best : study.spec.groups.empty() ? std::vector{*leader} : study.winners())
      text += fmt::format(
          "{}: trial {}, {} ({})\n", title_of(study, best), best.id, describe_winner(study, best),
          printable(best.variant.empty() ? describe(best.params, 4) : best.variant));
  }
  for (const std::string& reading : reading_texts(study)) text += reading + "\n";
  text += doubts_text(study);
  if (study.driver)
    text += fmt::format("Driver: pid {} on {}{}\n", study.driver->pid, study.driver->host,
                        study.driver_job.empty() ? "" : ", in job " + study.driver_job);
  if (const auto live = executor_rows(study); !live.empty()) text += "\n" + executors_table(live);
  text += advice_text(study) + next_steps(study, progress);
  if (has_crashed(study, progress))
    text += fmt::format("`assay clean {}` ends whatever it left behind.\n", argument_for(study));
  return text;
}

std::string winners_text(const StudyView& study, bool is_closing) {
  const std::vector<Outcome> winners = study.winners();
  const bool single = study.spec.objectives.size() == 1;
  Strings blocks;
  for (const Outcome& trial : winners) {
    std::string text =
        fmt::format("{}trial {}, {}{}\n",
                    single ? title_of(study, trial) + ": " : "On the Pareto front: ", trial.id,
                    describe_winner(study, trial),
                    trial.state != TrialState::Stopped             ? ""
                    : results::overall(trial, study.spec).is_whole ? " (stopped at max_steps)"
                                                                   : " (stopped early)");
    for (const auto& [name, value] : trial.params) {
      if (!is_listed(name, {kAblatedFeatures, kAblatedLayers}) || value != "")
        text += fmt::format("  {} = {}\n", name, printable(to_text(value)));
    }
    text += best_step_text(study, trial) + guess_text(study, trial);
    for (const RunOutcome& run : trial.runs) {
      if (const std::string files = results::files_of(run, run.result()); files != run.folder)
        text += fmt::format("Its value is from before a retry, and those files are in {}\n",
                            shown_path(resolve_path(study.dir, files)));
    }
    if (const auto files = study.files_of(trial))
      text += fmt::format("What it wrote is in {}\n", shown_path(*files));
    if (has_lost_checkpoints(trial) && study.spec.keep_best != 0)
      text += "`keep` deleted its checkpoints while other trials were ahead of it.\n";
    Strings ancestors;
    for (auto child = std::optional(trial); child && child->parent;
         child = study.trial(*child->parent))
      ancestors.push_back(fmt::format("trial {} at step {}", *child->parent, child->first_step));
    blocks.push_back(text);
    if (!study.invocation_of(trial).argv.empty())
      blocks.back() +=
          (ancestors.empty() ? "Reproduce it with:"
                             : fmt::format("It took over from {}. Its own command was:",
                                           join(ancestors, ", which did from "))) +
          "\n  " + study.command_line_of(trial) + "\n";
    if (single) blocks.back() += retest_text(study, finalists_of(study, trial));
  }
  if (study.spec.target_size) blocks.push_back(prediction_text(study));
  const Review review = review_of(study);
  return join(blocks, "\n") + doubts_text(study) + set_aside_text(study, review, winners.front()) +
         (is_closing ? note_on_peaks(study, review, winners.front()) : "");
}

std::string closing_summary(const StudyView& study) {
  const Progress progress = study.progress();
  std::string text = headline(study, progress) + usage_text(progress) + "\n";
  if (!has_result(study)) {
    std::string reason = why_no_winner(study);
    reason.front() = static_cast<char>(std::toupper(reason.front()));
    text += reason + ".\n" + doubts_text(study);
  } else {
    text += study.spec.variants.empty() ? winners_text(study, true)
                                        : ablation_table(study) + doubts_text(study);
  }
  return text + advice_text(study) + fmt::format("\nResults are in {}\n", shown_path(study.dir)) +
         next_steps(study, progress);
}

}  // namespace assay
