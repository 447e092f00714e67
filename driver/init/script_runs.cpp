#include "driver/init/script_runs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/command/words.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/os/run_program.hpp"
#include "common/os/spawn.hpp"
#include "driver/init/fresh_files.hpp"

namespace assay::init {
namespace {

constexpr Duration kTimeBetweenLooks(500);

std::string output_of(const ProgramResult& result) {
  return result.out.substr(0, kMostOutputBytes) + "\n" + result.err.substr(0, kMostOutputBytes);
}

Strings environment_with(const TextMap& changes) {
  Strings environment = own_environment();
  for (const auto& [name, value] : changes) {
    const std::string start = name + "=";
    std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(start); });
    environment.push_back(start + value);
  }
  return environment;
}

// As a trial would run, but only until `is_enough` holds of its output.
ProgramResult run_script(const Strings& command, TextMap variables, const RunLimits& limits,
                         const std::function<bool(const std::string&)>& is_enough) {
  const std::string module_folder = installed_path(layout::kPythonModule);
  const std::string usual_path = environment_variable("PYTHONPATH");
  variables["PYTHONPATH"] += usual_path + (usual_path.empty() ? "" : ":") + module_folder;
  // A run that is made only to be looked at is not worth sending to W&B.
  variables.insert({{"PYTHONUNBUFFERED", "1"}, {"PAGER", "cat"}, {"WANDB_MODE", "disabled"}});
  Clock::time_point next_look = Clock::now() + kTimeBetweenLooks;
  std::size_t seen_bytes = 0;
  const auto has_answered = [&](const ProgramResult& result) {
    const std::size_t bytes = result.out.size() + result.err.size();
    if (Clock::now() < next_look || std::exchange(seen_bytes, bytes) == bytes) return false;
    const bool is_over = is_enough(output_of(result));
    next_look = Clock::now() + kTimeBetweenLooks;
    return is_over;
  };
  return run_program(command, {.patience = limits.timeout,
                               .env = environment_with(variables),
                               .cancelled = limits.cancelled,
                               .has_answered = has_answered,
                               .has_terminal = true});
}

bool is_output_folder(const ScriptOption& option) {
  const std::string name = option.name();
  return option.kind == ScriptOption::Kind::Unknown &&
         (is_among(name, "outdir logdir savedir") ||
          (has_part_among(name, "out output save log logging results") &&
           has_part_among(name, "dir folder")));
}

}  // namespace

std::vector<ScriptOption> ask_for_options(const Strings& command, const RunLimits& limits) {
  const Strings asking = command + Strings{"--help"};
  limits.announce(fmt::format("Asking for its options: {}", shell_line(asking)));
  // A script that ignores --help starts to train, and is ended.
  const auto is_training = [](const std::string& output) {
    const auto guess = guess_objective(survey_log(output));
    return guess && guess->series.points > 1 && parse_options(output).empty();
  };
  const TextMap variables{
      {"ASSAY_LIST_OPTIONS", "1"},
      {"PYTHONPATH", installed_path(layout::kPythonModule) + "/assay/_startup:"}};
  return parse_options(output_of(run_script(asking, variables, limits, is_training)));
}

TrialRun make_trial_run(Strings command, const std::vector<ScriptOption>& options,
                        const RunLimits& limits) {
  // A minute of training must not take the place of a model that the user has saved.
  const ScratchFolder scratch(temporary_folder());
  TextMap usual_folders{{working_directory(), ""}};  // By where this run writes instead.
  for (const ScriptOption& option : options) {
    if (!is_output_folder(option)) continue;
    const auto given = take_option(command, option);
    if (!given && option.preset.as<std::string>() == nullptr) continue;
    const std::string folder = resolve_path(scratch.path(), option.name());
    make_folder(folder);
    usual_folders[folder] = given.value_or(to_text(option.preset));
    command = command + option.with_value(folder);
  }
  limits.announce(
      fmt::format("Making a trial run of up to {} in this folder, to see what it reports: {}\n"
                  "(With --log FILE, a saved output is read instead.)",
                  format_duration(limits.timeout), shell_line(command)));
  const auto start = std::chrono::system_clock::now();
  const Clock::time_point until = Clock::now() + limits.timeout;
  const ProgramResult result = run_script(command, {}, limits, [](const std::string& output) {
    const auto guess = guess_objective(survey_log(output));
    return guess && guess->knows_direction && guess->series.points > 1 &&
           guess->series.split == Split::Validation;
  });

  TrialRun run{.objective = guess_objective(survey_log(output_of(result))),
               .has_timed_out = Clock::now() >= until};
  if (!result.succeeded && !run.has_timed_out) {
    constexpr std::size_t kShownLines = 8;
    run.failure = fmt::format("{}\n{}", result.ending,
                              last_lines(result.out + "\n" + result.err, kShownLines));
  }
  for (const auto& [folder, usual] : usual_folders) {
    for (const FreshFiles& files : survey_fresh_files(folder, start)) {
      const auto guess = guess_objective(files.series);
      if (!guess || (run.objective && guess->merit <= run.objective->merit)) continue;
      run.objective = guess;
      run.files = usual.empty() ? files.path : resolve_path(usual, files.path);
    }
  }
  return run;
}

}  // namespace assay::init
