#include <fmt/format.h>

#include <algorithm>

#include "common/command/words.hpp"
#include "common/os/files.hpp"
#include "driver/cli/commands.hpp"
#include "driver/cli/log_preview.hpp"
#include "driver/config/changes.hpp"
#include "driver/policies/policies.hpp"
#include "driver/study/jobs.hpp"
#include "driver/study/plan.hpp"
#include "driver/study/stores.hpp"
#include "driver/view/table.hpp"

namespace assay::cli {
namespace {

std::string describe_stopping(const StoppingSpec& stopping) {
  std::string text = stopping.rule.name;
  if (stopping.has_rule()) text += fmt::format(", from step {}", stopping.min_steps);
  if (!stopping.rule.options.empty())
    text += fmt::format(" ({})", describe(stopping.rule.options, 6));
  if (stopping.pauses)
    text += stopping.by_budget ? ", with each rung as {budget}" : ", pausing at rungs";
  return stopping.max_steps ? fmt::format("{}, up to step {}", text, *stopping.max_steps) : text;
}

std::string describe_rungs(const std::vector<double>& rungs) {
  constexpr std::size_t kMostShown = 12;
  Strings steps;
  for (std::size_t index = 0; index < std::min(rungs.size(), kMostShown); ++index)
    steps.push_back(fmt::format("{:.10g}", rungs[index]));
  if (rungs.size() > kMostShown) steps.emplace_back("...");
  return steps.empty() ? "none: these run to the end" : join(steps, ", ");
}

std::string describe_submission(const Submission& submission, const char* heading) {
  std::string text =
      fmt::format("\n{}:\n  {}\nwith this script:\n", heading, shell_line(submission.argv));
  for (const std::string_view line : split(trim(submission.script), '\n'))
    text += fmt::format("  {}\n", line);
  return text;
}

Value submission_json(const std::optional<Submission>& submission) {
  return submission ? Value(Map{{"command", submission->argv}, {"script", submission->script}})
                    : Value();
}

std::string overview(const LoadedStudy& study, const Plan& plan, const PolicyTraits& traits,
                     std::optional<std::int64_t> trials) {
  const StudySpec& spec = study.definition.spec;
  const std::string method =
      spec.search.name + (traits.plan.empty() ? "" : " (" + traits.plan + ")");
  std::vector<Strings> rows{
      {"study", fmt::format("{}, in {}", spec.name, shown_path(study.dir))},
      {"objective", config::describe(spec.objectives)},
      {"search",
       fmt::format("{}, {}, {} at a time", method,
                   trials             ? count_of(*trials, "trial")
                   : spec.total_steps ? fmt::format("{} steps in all", *spec.total_steps)
                   : spec.total_time  ? format_duration(*spec.total_time) + " of run time in all"
                   : spec.total_gpu_time
                       ? format_duration(*spec.total_gpu_time) + " of GPU time in all"
                   : spec.deadline             ? "until the deadline"
                   : spec.search_traits.breeds ? "until its population has finished"
                                               : "too many trials to count",
                   spec.parallel ? std::to_string(*spec.parallel) : "every slot")},
      {"stopping", describe_stopping(spec.stopping)}};
  for (const auto& rungs : traits.brackets) rows.push_back({"  rungs", describe_rungs(rungs)});
  if (const CommandSpec& command = spec.command; command.is_warm()) {
    rows.push_back(
        {"workers",
         fmt::format(
             "{}{}{}", shell_line(command.words), command.forks ? ", forked for each trial" : "",
             command.recycle > 0 ? ", replaced after " + count_of(command.recycle, "trial") : "")});
  }
  if (spec.repeats.count > 1)
    rows.push_back(
        {"repeats", fmt::format("{} runs of each trial, on the same seeds", spec.repeats.count)});
  if (spec.has_folds()) rows.push_back({"folds", printable(join(spec.folds, ", "), 200)});
  for (const Expression& requirement : spec.requirements)
    rows.push_back({"require", requirement.text()});
  for (const auto& [event, words] : spec.hooks.commands)
    rows.push_back({"hook", event + ": " + printable(shell_line(words), 400)});
  if (spec.guess) rows.push_back({"guess", printable(describe(*spec.guess), 400)});
  if (spec.retest)
    rows.push_back({"retest", fmt::format("the best {}, on {}", spec.retest->top,
                                          count_of(spec.retest->repeats, "fresh seed"))});
  if (!spec.command.config_file.empty())
    rows.push_back({"config", "a patched copy of " + spec.command.config_file});
  if (spec.command.env.contains("ASSAY_WANDB"))
    rows.push_back({"wandb", spec.command.env.at("WANDB_MODE") +
                                 ", with wandb.config and wandb.log served by Assay"});
  if (!spec.metrics.files.empty()) rows.push_back({"metric files", join(spec.metrics.files, ", ")});
  if (spec.evaluate)
    rows.push_back({"evaluate", fmt::format("{}, on {}", join(spec.evaluate->words, " "),
                                            join(spec.evaluate->globs, ", "))});
  for (const HealthRule& rule : spec.rules)
    rows.push_back(
        {"rule", name_of(rule.symptom) + (rule.metric.empty() ? "" : ", on " + rule.metric)});
  if (!spec.space.parameters.empty()) rows.push_back({"parameters"});
  const Space space = searched_space(spec);
  for (const Parameter& parameter : space.parameters)
    rows.push_back({"  " + parameter.name, config::describe(parameter)});

  std::string text = format_table(rows);
  if (!study.notes.empty()) text += "\n" + join(study.notes, "\n") + "\n";
  if (!plan.finished) return text;
  text += fmt::format("\nIt has run before: {} finished, {} to run.\n",
                      count_of(*plan.finished, "trial"),
                      plan.to_run ? std::to_string(*plan.to_run) : "more");
  for (const std::string& change : plan.changes) text += "  " + change + "\n";
  return text;
}

}  // namespace

int check_command(const Arguments& arguments) {
  LoadedStudy study = load_study(arguments);
  const StudySpec& spec = study.definition.spec;
  const Plan plan = plan_for(study);
  probe_stores(study);
  const JobPreview jobs = dry_run_jobs(study, Purpose::Check);
  const auto policy = policy_for(spec, plan.seed);
  std::optional<std::int64_t> trials = policy->size();
  if (spec.trials) trials = std::min(*spec.trials, trials.value_or(*spec.trials));
  const auto samples =
      preview(study, *policy, plan, std::min(arguments.samples, trials.value_or(INT64_MAX)));
  std::optional<LogPreview> log;
  if (!arguments.log.empty()) {
    log = preview_log(arguments.log, spec.metrics, plan.series);
    study.warnings = study.warnings + log->warnings;
  }

  if (arguments.json) {
    List previews;
    for (const Preview& sample : samples)
      previews.emplace_back(Map{{"params", sample.params}, {"command", sample.invocation.argv}});
    Map json{{"trials", trials},
             {"samples", previews},
             {"warnings", study.warnings},
             {"rungs", policy->traits().brackets}};
    if (!spec.sources.empty()) json.push_back({"learn_from", study.notes});
    if (plan.finished)
      json.insert(
          json.end(),
          {{"finished", plan.finished}, {"to_run", plan.to_run}, {"changes", plan.changes}});
    if (log) std::ranges::move(log_json(*log), std::back_inserter(json));
    if (jobs.executor)
      json.push_back({"submissions", Map{{"executor", submission_json(jobs.executor)},
                                         {"driver", submission_json(jobs.driver)}}});
    print_json(json);
    return kExitDone;
  }

  std::string text = overview(study, plan, policy->traits(), trials);
  const bool is_exact = spec.search_traits.cuts_ranges || spec.search_traits.runs_variants ||
                        (!policy->traits().learns && (spec.seed || plan.finished));
  if (!samples.empty())
    text += fmt::format("\nIts {} {}:\n", spec.command.is_warm() ? "trials" : "commands",
                        is_exact ? "begin" : "will be like these");
  for (const Preview& sample : samples)
    text += "  " +
            (sample.is_warm ? printable(describe(sample.params), 1000)
                            : shell_line(sample.invocation)) +
            "\n";
  if (jobs.executor)
    text += describe_submission(*jobs.executor, "Each executor is submitted like this");
  if (const LauncherSpec& launcher = spec.launcher; launcher.pools.size() > 1) {
    text += fmt::format("That is for the first of {} {}.\n", launcher.pools.size(),
                        launcher.has_hosts() ? "hosts" : "pools");
  } else if (jobs.time_limit) {
    text += fmt::format("A job may run for {}, and its trials get {} to save before that.\n",
                        format_duration(*jobs.time_limit),
                        format_duration(launcher.notice_for(jobs.time_limit)));
  }
  if (!jobs.vetted_by.empty())
    text += fmt::format("Assay asked {}, and found nothing against such a job.\n", jobs.vetted_by);
  if (jobs.driver) {
    const std::string obstacle = obstacle_to_driver_job(spec);
    text += obstacle.empty()
                ? describe_submission(*jobs.driver, "`assay submit` submits the driver like this")
                : "\n" + obstacle;
  }
  if (jobs.executor && !plan.finished)
    text += "ID stands for the study's id, which is drawn when it first runs.\n";
  print(log ? text + log_text(*log) : text);
  std::ranges::for_each(study.warnings, tell_warning);
  return kExitDone;
}

}  // namespace assay::cli
