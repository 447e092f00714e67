#include "driver/terminal/summary.hpp"

#include <fmt/format.h>

#include "common/command/words.hpp"
#include "common/os/files.hpp"
#include "driver/view/ablation_report.hpp"
#include "driver/view/finalists.hpp"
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

std::string executors_table(const std::vector<ExecutorRow>& live) {
  std::vector<Strings> rows{{"executor", "host", "pid or job", "state", "slots", "trials", ""}};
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

// By the retest, once that has named the winner.
std::string describe_winner(const StudyView& study, const Trial& trial) {
  const std::vector<Finalist> finalists = finalists_of(study);
  if (finalists.empty()) return describe_values(trial, study.spec.objectives);
  return fmt::format("{}={} on fresh seeds", study.spec.objectives.front().metric,
                     describe(finalists.front().fresh, std::ssize(trial.runs) - trial.repeats()));
}

// With `use: last`, a run that overfits at the end can hide the best model of the study.
std::string note_on_peaks(const StudyView& study, TrialId winner) {
  const Objective& objective = study.spec.objectives.front();
  if (study.spec.objectives.size() > 1 || objective.use == Use::Best || study.spec.retest)
    return "";
  const auto own = study.trial(winner).value_or(Trial{}).peak;
  const auto holder = study.store.trial_with_best_peak(objective.direction);
  if (!own || !holder || !holder->peak || !is_better(objective.direction, *holder->peak, *own))
    return "";
  return fmt::format(
      "\nWith `use: best` the winner would be trial {}, whose {} was {} at its best step.\n",
      holder->id, objective.metric, brief(holder->peak));
}

std::string next_steps(const StudyView& study, const Progress& progress) {
  const std::string argument = argument_for(study);
  std::string text;
  if (progress.state == StudyState::GaveUp) {
    return "\nMend the cause and run the same command: the failed trials start again. If failures "
           "are "
           "expected, set `give_up_after: 0`.\n";
  }
  if (progress.count(TrialState::Failed) > 0) {
    text += fmt::format(
        "`assay trials {0}` says why trials failed, and `assay retry {0}` runs them again.\n",
        argument);
  }
  if (const std::int64_t short_ones =
          study.spec.command.varies_seed ? study.store.count_trials_with_lost_runs() : 0;
      short_ones > 0) {
    text += fmt::format(
        "Failed runs are missing from the mean of {0}. `assay trials {1}` says why, and `assay "
        "retry {1}` runs them again.\n",
        count_of(short_ones, "trial"), argument);
  }
  if (progress.state != StudyState::Finished && !study.driver && study.queued_driver.empty()) {
    text += fmt::format("The same command, or `assay run {}`, continues the study.\n", argument);
  }
  return text.empty() ? text : "\n" + text;
}

std::string doubts_text(const StudyView& study) {
  std::string text;
  for (const std::string& doubt : doubts_of(study, study.progress()))
    text += "In doubt: " + printable(doubt, 1000) + "\n";
  return text;
}

std::string retest_text(const StudyView& study, const std::vector<Finalist>& finalists) {
  if (!study.spec.retest) return "";
  if (finalists.empty())
    return "\nNo retest has named a winner yet, so this value may owe something to luck.\n";
  std::vector<Strings> rows{{"trial", "in the search", "on fresh seeds", "behind by", "p", ""}};
  for (const Finalist& finalist : finalists) {
    const bool is_winner = rows.size() == 1;
    rows.push_back({std::to_string(finalist.trial.id), brief(finalist.trial.values.front()),
                    describe(finalist.fresh, finalist.trial.retests()),
                    finalist.gap.mean ? fmt::format("{:.3g}", std::abs(*finalist.gap.mean)) : "",
                    finalist.p ? fmt::format("{:.2g}", *finalist.p) : "",
                    is_winner ? "winner" : standing_of(finalist)});
  }
  std::string text = "\nThe retest alone names the winner:\n" + format_table(rows);
  if (const auto leader = outdated_leader(study)) {
    text += fmt::format(
        "Trial {} did best in the search, but lacks a parameter that the study has gained since. "
        "To let it compete, run its values with `assay add`.\n",
        *leader);
  }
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

std::string status_text(const StudyView& study) {
  const Progress progress = study.progress();
  std::string text = headline(study, progress);
  const std::vector<Finalist> finalists = finalists_of(study);
  if (const auto best =
          finalists.empty() ? study.trial(progress.best.value_or(-1)) : finalists.front().trial) {
    text +=
        fmt::format("Best: trial {}, {} ({})\n", best->id, describe_winner(study, *best),
                    printable(best->variant.empty() ? describe(best->params, 4) : best->variant));
  }
  text += doubts_text(study);
  if (study.driver)
    text += fmt::format("Driver: pid {} on {}\n", study.driver->pid, study.driver->host);
  if (const auto live = executor_rows(study); !live.empty()) text += "\n" + executors_table(live);
  text += next_steps(study, progress);
  if (has_crashed(study, progress))
    text += fmt::format("`assay clean {}` ends whatever it left behind.\n", argument_for(study));
  return text;
}

std::string winners_text(const StudyView& study) {
  const std::vector<Trial> winners = study.winners();
  const bool single = study.spec.objectives.size() == 1;
  Strings blocks;
  for (const Trial& trial : winners) {
    std::string text =
        fmt::format("{}trial {}, {}{}\n", single ? "Best: " : "On the Pareto front: ", trial.id,
                    describe_winner(study, trial),
                    trial.state == TrialState::Stopped ? " (stopped early)" : "");
    for (const auto& [name, value] : trial.params)
      text += fmt::format("  {} = {}\n", name, printable(to_text(value)));
    for (const Run& run : trial.runs) {
      if (run.is_in_doubt()) text += fmt::format("In doubt: {}.\n", run.reason);
    }
    if (std::ranges::any_of(trial.runs, &Run::has_lost_checkpoints) && study.spec.keep_best != 0)
      text += "`keep` deleted its checkpoints while other trials were ahead of it.\n";
    Strings ancestors;
    for (auto heir = std::optional(trial); heir && heir->parent; heir = study.trial(*heir->parent))
      ancestors.push_back(fmt::format("trial {} at step {}", *heir->parent, heir->first_step));
    blocks.push_back(text);
    if (study.invocation_of(trial).argv.empty()) continue;
    blocks.back() += (ancestors.empty() ? "Reproduce it with:"
                                        : fmt::format("It took over from {}. Its own command was:",
                                                      join(ancestors, ", which did from "))) +
                     "\n  " + study.command_line_of(trial) + "\n";
  }
  return join(blocks, "\n") + retest_text(study, finalists_of(study)) + doubts_text(study);
}

std::string closing_summary(const StudyView& study) {
  const Progress progress = study.progress();
  std::string text = headline(study, progress) + "\n";
  if (!progress.best) {
    text += "No trial has given a value.\n";
  } else if (!study.spec.variants.empty()) {
    text += ablation_table(study) + doubts_text(study);
  } else {
    text += winners_text(study) + note_on_peaks(study, *progress.best);
  }
  return text + fmt::format("\nResults are in {}\n", shown_path(study.dir)) +
         next_steps(study, progress);
}

}  // namespace assay
