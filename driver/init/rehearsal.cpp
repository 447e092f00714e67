#include "driver/init/rehearsal.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "common/base/error.hpp"
#include "common/command/words.hpp"
#include "common/metrics/terminal_text.hpp"
#include "common/metrics/vocabulary.hpp"
#include "common/model/layout.hpp"
#include "common/os/addressees.hpp"
#include "common/os/host.hpp"
#include "common/os/run_program.hpp"
#include "common/os/spawn.hpp"
#include "common/space/json.hpp"
#include "driver/launchers/tools.hpp"

namespace assay::init {
namespace {

constexpr Duration kTimeBetweenLooks(500);
constexpr Duration kTimeBetweenSigns(10'000);
constexpr Duration kGrace(10'000);
constexpr std::int64_t kMostImportSeconds = 1800;

CommandSpec frozen_in(const std::string& folder, const Strings& command, Strings& left_out) {
  Project project{working_directory(), folder, join(command, " ")};
  // Models that cannot be copied are left out, since a missing model is better than an overwritten
  // one.
  left_out = describe_project(project).unguarded;
  for (const std::string& model : left_out) {
    if (model.starts_with('/'))
      throw UsageError(fmt::format(
          "a trial run could overwrite {}, and there is no room for a copy of it. Add `--log FILE` "
          "with a saved output of the script, so that nothing is trained",
          printable(model)));
  }
  project.outputs = left_out + outputs_above(command);
  const std::int64_t number = take_snapshot(project);
  CommandSpec frozen{.work_dir = resolve_path(folder, layout::snapshot(number)),
                     .project_dir = working_directory()};
  frozen.outputs = outputs_above(command);
  return frozen;
}

std::string output_of(const ProgramResult& result) {
  return result.out.substr(0, kMostOutputBytes) + "\n" + result.err.substr(0, kMostOutputBytes);
}

// This process adopts orphans, so the result includes processes that have left their session.
std::vector<ProcessInfo> descendants() {
  return find_trees([](const ProcessInfo& process) { return process.parent == ::getpid(); });
}

void end_descendants() {
  const Clock::time_point until = Clock::now() + kGrace;
  const auto end = [](const std::vector<ProcessInfo>& processes, int number, Clock::time_point by) {
    for (const ProcessInfo& process : processes) send_signal(process, number);
    for (const ProcessInfo& process : processes) {
      while (is_alive(process) && Clock::now() < by) await_exit(process, by);
    }
  };
  const Addressees first = choose_addressees(descendants(), SIGTERM);
  for (const ProcessInfo& wrapper : first.held) send_signal(wrapper, SIGSTOP);
  end(first.told, SIGTERM, until);
  std::ranges::for_each(descendants(), ask_to_end);
  end(descendants(), 0, until);
  end(descendants(), SIGKILL, Clock::now() + kGrace);
}

}  // namespace

Strings outputs_above(const Strings& command) {
  Strings folders;
  for (const std::string& word : command) {
    const std::string path = normal_path(word.substr(word.find('=') + 1));
    if (path.starts_with("../") && (is_folder(path) || !exists(path)) &&
        has_part_among(path, "out output outputs log logs results save saved") &&
        !has_part_among(path, "data dataset datasets pretrained"))
      folders.push_back(path);
  }
  return folders;
}

Rehearsal::Rehearsal(const Strings& command, std::string prelude, RunLimits limits)
    : prelude_(std::move(prelude)),
      limits_(std::move(limits)),
      scratch_(absolute_path(temporary_folder())),
      plan_(frozen_in(scratch_.path(), command, left_out_)) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  make_folder(scratch() + "/bin");
  for (const char* name : {"sbatch", "qsub", "bsub"}) {
    replace_file(
        fmt::format("{}/bin/{}", scratch(), name),
        fmt::format("#!/bin/sh\necho '`assay init` submits no job, so {} was not run. Give it "
                    "the job script itself, or the command that trains' >&2\nexit 1\n",
                    name),
        Durability::Cached, 0700);
  }
}

TextMap Rehearsal::variables_for(const Plan& plan) const {
  TextMap variables = plan.variables;
  variables.insert({{"PYTHONPATH", installed_path(layout::kPythonModule) + "/assay/_startup:" +
                                       python_path_with(layout::kPythonModule)},
                    {"PATH", scratch() + "/bin:" + environment_variable("PATH")},
                    {"PYTHONUNBUFFERED", "1"},
                    {"PAGER", "cat"},
                    {"ASSAY_PROBE", run_folder() + ".notes"},
                    {"ASSAY_PROBE_PROJECT", work_dir()},
                    // With these variables, what a script reports to Assay or W&B is printed, and
                    // nothing is sent to W&B.
                    {"ASSAY_TRIAL", "0"},
                    {"ASSAY_PARAMS_FILE", run_folder() + ".json"},
                    {"WANDB_MODE", "disabled"},
                    {"WANDB_ERROR_REPORTING", "false"}});
  return variables;
}

Rehearsal::Result Rehearsal::run(const Plan& plan) {
  const std::string notes_file = run_folder() + ".notes";
  remove_tree(run_folder());
  remove_tree(notes_file);
  mend_snapshot(plan_.snapshot);
  view_.emplace(plan_, resolve_path(run_folder(), layout::kView));
  view_->enter({run_folder()});
  view_->patch_config(plan.config, plan.params);
  replace_file(run_folder() + ".json", to_json(plan.params));

  Result result;
  const Clock::time_point start = Clock::now();
  Clock::time_point next_look = start + kTimeBetweenLooks;
  Clock::time_point next_sign = start + kTimeBetweenSigns;
  std::size_t seen_bytes = 0;
  const auto is_over = [&](const ProgramResult& so_far) {
    if (Clock::now() < std::min(next_look, start + limits_.timeout)) return false;
    const ProbeNotes notes = ProbeNotes::read(notes_file, work_dir());
    const auto elapsed = std::chrono::duration_cast<Duration>(Clock::now() - start);
    const std::size_t bytes = so_far.out.size() + so_far.err.size();
    if (Clock::now() >= next_sign) {
      next_sign += kTimeBetweenSigns;
      const bool is_importing = notes.import_seconds > result.notes.import_seconds;
      limits_.announce(fmt::format(
          "  {}: {}", format_duration(elapsed),
          is_importing ? "it is importing " + printable(notes.last_import)
          : bytes == 0
              ? "it has printed nothing yet"
              : printable(last_words(so_far.out.empty() ? so_far.err : so_far.out, 1), 100)));
      result.notes = notes;
    }
    const bool is_enough =
        std::exchange(seen_bytes, bytes) != bytes && plan.is_enough(output_of(so_far));
    next_look = Clock::now() + kTimeBetweenLooks;
    // Imports do not count against the timeout, since they may take minutes on a cluster's file
    // system.
    result.has_timed_out =
        !is_enough && elapsed >= limits_.timeout + std::chrono::seconds(std::min(
                                                       notes.import_seconds, kMostImportSeconds));
    return is_enough || result.has_timed_out;
  };
  const Strings before =
      prelude_.empty() ? Strings() : Strings{"bash", "-c", prelude_ + "\nexec \"$@\"", "bash"};
  const ProgramResult ended =
      run_program(before + plan.command, {.patience = limits_.timeout + std::chrono::hours(1),
                                          .env = own_environment_with(variables_for(plan)),
                                          .cancelled = limits_.cancelled,
                                          .has_answered = is_over,
                                          .has_terminal = true,
                                          .work_dir = work_dir(),
                                          .wind_down = end_descendants});
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  if (*limits_.cancelled) throw Error("it was interrupted");
  result.output = output_of(ended);
  result.notes = ProbeNotes::read(notes_file, work_dir());
  constexpr std::size_t kShownLines = 8;
  if (!ended.succeeded)
    result.failure =
        fmt::format("{}\n{}", ended.ending, last_lines(ended.out + "\n" + ended.err, kShownLines));
  return result;
}

Strings Rehearsal::written() const {
  const std::string prefix = std::string(layout::kFiles) + "/";
  Strings paths;
  for (const auto& [path, status] : list_run_files(run_folder()))
    paths.push_back(path.substr(prefix.size()));
  // A large file is written through its link, into the snapshot.
  for (const auto& [path, entry] : plan_.entries) {
    if (entry.action == Surveyed::Action::Link && plan_.is_frozen(entry) &&
        status_behind(entry.source) != status_behind(plan_.from_project(path)))
      paths.push_back(plan_.from_project(path));
  }
  return paths;
}

}  // namespace assay::init
