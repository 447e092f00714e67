#include "driver/init/study_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/names.hpp"
#include "common/command/placeholders.hpp"
#include "common/command/words.hpp"
#include "common/folders/scripts.hpp"
#include "common/folders/survey.hpp"
#include "common/os/files.hpp"
#include "driver/importers/draft.hpp"

namespace assay::init {
namespace {

using importers::yaml_of;
using Route = ScriptOption::Route;

constexpr std::size_t kMostListedOptions = 12;
constexpr std::size_t kMostAlternatives = 4;

// Quotes the text for YAML only if necessary, so that a command reads as it is typed.
std::string yaml_line(const std::string& text) {
  const bool is_plain = std::ranges::all_of(
      text, [](char c) { return is_word_char(c) || is_one_of(c, " -=./{},+"); });
  return is_plain && contains(text, " ") && !is_one_of(text[0], "-{,") ? text : yaml_of(text);
}

class Writer {
 public:
  Writer(const Findings& found, const std::string& folder) : found_(found), folder_(folder) {}

  FirstStudy run() {
    if (found_.job) study_.warnings = found_.job->warnings;
    if (!run_.failure.empty())
      study_.warnings.push_back("the trial run failed with " + run_.failure);
    add("# Written by `assay init`. Each comment marks a guess: check them, and then `assay run` "
        "this file.");
    add_command();
    add_routes();
    add_parameters();
    add_objective();
    add_budget();
    if (found_.job) add_cluster(*found_.job);
    return std::move(study_);
  }

 private:
  void add(const std::string& line, const std::string& comment = "") {
    study_.text +=
        comment.empty() ? line + "\n" : fmt::format("{}  # {}\n", line, printable(comment, 400));
  }
  void remark(const std::string& text) { add("# " + printable(text, 400)); }

  // Runs get no view if the working directory and the study file's folder share only the root.
  bool has_views() const {
    std::string top = folder_;
    while (top != "/" && !lies_within(here_, {top})) top = parent_of(top);
    return top != "/";
  }

  std::string from_study(const std::string& path) const {
    return relative_path(normal_path(resolve_path(here_, path)), folder_);
  }

  void add_command() {
    const bool is_elsewhere = folder_ != here_;
    Strings words = found_.launch.without(tunables_);
    const bool needs_shell = found_.job && behind_shell(words) != words;
    if (needs_shell) words = found_.launch.complete(words);
    for (std::size_t index = 0; index < words.size(); ++index) {
      const bool is_script = is_elsewhere && is_own_script(words, index, here_);
      words[index] =
          shell_quote(escape_braces(is_script ? from_study(words[index]) : words[index]));
    }
    for (const Tunable& tunable : tunables_)
      words = words + tunable.option.with_value("{" + tunable.option.name() + "}");
    add("command: " + yaml_line(join(words, " ")));
    if (is_elsewhere && !has_views())
      study_.warnings.emplace_back(
          "the study file is far from this folder, so trials will all work in it, on your own "
          "files. To give each a copy, write the study file here");
    if (is_elsewhere)
      add("cwd: " + yaml_of(escape_braces(relative_path(here_, folder_))), "where the script runs");
  }

  void add_routes() {
    Map variables;
    std::string config;
    for (const Tunable& tunable : tunables_) {
      const ScriptOption& option = tunable.option;
      if (option.route == Route::Variable)
        variables.push_back({option.name(), "{" + option.name() + "}"});
      if (option.route == Route::Config) config = option.file;
    }
    if (!config.empty())
      add("config: " + yaml_of(from_study(config)),
          "each trial runs with a copy of it, in which only the tuned values differ");
    if (!variables.empty()) add("env: " + yaml_of(variables), "the script reads these variables");
    if (run_.notes.uses_wandb)
      add("wandb: offline", "Assay reads what the script logs to W&B, and sends nothing there");
    Strings outputs;
    for (const std::string& path : run_.outputs) outputs.push_back(from_study(path));
    if (has_views() && !outputs.empty())
      add("outputs: " + yaml_of(outputs),
          "the script writes these, so each trial starts without them");
  }

  void add_parameters() {
    const Proven& proven = found_.proven;
    if (!tunables_.empty())
      add("parameters:", proven.evidence.empty() ? "" : "tried: " + proven.evidence);
    for (const Tunable& tunable : tunables_)
      add(fmt::format("  {}: {}", yaml_of(tunable.option.name()), yaml_of(tunable.form)),
          tunable.reason);
    if (!proven.doubt.empty()) study_.warnings.push_back(proven.doubt);
    if (tunables_.empty()) add_hint();
    for (const std::string& setback : proven.setbacks) remark(setback);
    if (!found_.parts_of_loss.empty())
      remark(
          fmt::format("Not tuned: {}. If that is a term of the loss, tuning it would change what "
                      "the objective measures",
                      join(found_.parts_of_loss, ", ")));
    Strings rest;
    for (const ScriptOption* option : untuned_options()) rest.push_back(option->flag());
    if (const std::size_t count = rest.size(); count > kMostListedOptions) {
      rest.resize(kMostListedOptions);
      rest.push_back(fmt::format("and {} more", count - kMostListedOptions));
    }
    if (!rest.empty()) remark("Left as they are: " + join(rest, " "));
    if (is_listed("--seed", rest))
      remark("For repeats, a retest or an ablation, pass `--seed {seed}` in the command");
  }

  std::vector<const ScriptOption*> untuned_options() const {
    std::vector<const ScriptOption*> options;
    for (const ScriptOption& option : run_.notes.options) {
      const auto is_it = [&](const Tunable& tunable) {
        return tunable.option.name() == option.name();
      };
      if (option.is_in_command() && option.kind != ScriptOption::Kind::Other &&
          option.name() != "help" && std::ranges::none_of(tunables_, is_it))
        options.push_back(&option);
    }
    return options;
  }

  // Explains why nothing is tuned. The example uses only an option that the script is known to
  // take.
  void add_hint() {
    const std::vector<const ScriptOption*> options = untuned_options();
    const auto numeric = std::ranges::find_if(
        options, [](const ScriptOption* option) { return option->preset.number() > 0; });
    std::string why = "no option, config file or constant has the name of a usual hyperparameter";
    if (!found_.proven.setbacks.empty()) why = join(found_.proven.setbacks, ", and ");
    if (found_.has_asked_in_vain && options.empty())
      why = "the script did not answer --help in time, which --timeout can raise";
    if (numeric != options.end() && found_.proven.setbacks.empty()) {
      const ScriptOption& option = **numeric;
      add(fmt::format(
              "# parameters:\n#   {}: {}", option.name(),
              yaml_of(List{option.preset, option.preset.as<double>() != nullptr
                                              ? Value(2 * *option.preset.number())
                                              : Value(2 * *option.preset.as<std::int64_t>())})),
          fmt::format("and put {} in the command",
                      join(option.with_value("{" + option.name() + "}"), " ")));
    } else {
      remark(
          "To tune a value that stands in a script or a config, name that file under `config`, and "
          "the value under `parameters`");
    }
    study_.warnings.push_back(
        fmt::format("the study tunes nothing yet, since {}. Add `parameters`", why));
  }

  void add_objective() {
    const char* more_time =
        run_.has_timed_out ? ". Allow more time with --timeout, or give a saved output with --log"
                           : "";
    if (run_.objectives.empty()) {
      add("objective: {minimize: loss}",
          "TODO: the metric that the script reports, and its direction");
      study_.gaps.emplace_back("objective");
      study_.warnings.push_back(fmt::format(
          "{} showed no metric{}", found_.source,
          run_.has_timed_out     ? std::string(" in its time") + more_time
          : run_.failure.empty() ? " by a usual name. Write the name that it prints as the "
                                   "objective, or have it print a line such as val_loss=0.21"
                                 : ". Give the output of an earlier run with --log"));
      return;
    }
    const ObjectiveGuess& best = run_.objectives.front();
    const Split split = best.series.split;
    const char* kind = split == Split::Validation ? "a validation"
                       : split == Split::Test     ? "a test"
                                                  : "the likeliest";
    add("objective: " + objective_text(best),
        best.objection.empty() ? fmt::format("{} metric of {}", kind, found_.source)
                               : "TODO: confirm or replace this, since " + best.objection);
    if (!best.objection.empty()) {
      study_.gaps.emplace_back("objective");
      study_.warnings.push_back(fmt::format(
          "{} showed no metric that is surely the one to tune for. The likeliest is '{}', but {}{}",
          found_.source, best.series.name, best.objection, more_time));
    }
    if (!best.series.line.empty()) remark(fmt::format("It is read from `{}`", best.series.line));
    Strings names{best.series.name};
    for (const ObjectiveGuess& other : run_.objectives) {
      if (names.size() > kMostAlternatives || is_listed(other.series.name, names) ||
          other.files != best.files || (best.objection.empty() && !other.objection.empty()))
        continue;
      names.push_back(other.series.name);
      remark("Or else: " + objective_text(other));
    }
    if (best.files.empty()) return;
    const bool is_in_view = has_views() && !best.files.starts_with("..");
    const std::string glob = (best.files.starts_with('/') || is_in_view ? "" : "{work_dir}/") +
                             escape_braces(best.files);
    add(fmt::format("metrics: {{files: [{}]}}", yaml_of(glob)), "it is written there");
  }

  static std::string objective_text(const ObjectiveGuess& guess) {
    Map objective{{name_of(guess.direction), guess.series.name}};
    if (guess.needs_window) objective.push_back({"window", "10%"});
    return yaml_of(objective);
  }

  void add_budget() {
    Map start;
    for (const Tunable& tunable : tunables_) {
      if (tunable.option.preset == tunable.start)
        start.push_back({tunable.option.name(), tunable.start});
    }
    if (!start.empty())
      add(fmt::format("start_with: [{}]", yaml_of(start)), "your own values run first");
    if (!run_.objectives.empty() && run_.objectives.front().series.points > 1 && !tunables_.empty())
      add("stopping: auto", "it reports as it trains, so hopeless trials can end early");
    constexpr std::size_t kTrialsPerTunable = 10;
    constexpr std::size_t kMostTrials = 50;
    add(fmt::format("trials: {}",
                    std::clamp<std::size_t>(kTrialsPerTunable * tunables_.size(), 1, kMostTrials)),
        found_.job ? "raise it and run again to go on"
                   : "raise it and run again to go on. `parallel: 4` runs four at a time");
  }

  void add_cluster(const JobScript& job) {
    if (!job.resources.empty()) add("resources: " + yaml_of(job.resources), "each run gets this");
    add("parallel: 4", "a guess at how many jobs may run at a time");
    add(job.launcher.empty() ? "launcher: slurm" : "launcher:\n  slurm:");
    for (const auto& [key, value] : job.launcher) {
      add(fmt::format("    {}:{}", key, key == "setup" ? "" : " " + yaml_of(value)));
      for (const Value& line : key == "setup" ? *value.as<List>() : List())
        add("      - " + yaml_line(to_text(line)));
    }
  }

  const Findings& found_;
  const std::string& folder_;
  const std::string here_ = working_directory();
  const TrialRun& run_ = found_.run;
  const std::vector<Tunable>& tunables_ = found_.proven.tunables;
  FirstStudy study_;
};

}  // namespace

FirstStudy write_study(const Findings& findings, const std::string& folder) {
  return Writer(findings, folder).run();
}

}  // namespace assay::init
