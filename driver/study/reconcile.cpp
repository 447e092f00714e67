// Brings a stored study into line with its definition as it is now.
#include <fmt/format.h>

#include "common/base/random.hpp"
#include "common/folders/scripts.hpp"
#include "common/folders/snapshot.hpp"
#include "common/model/layout.hpp"
#include "common/os/host.hpp"
#include "driver/config/changes.hpp"
#include "driver/launchers/job_bundle.hpp"
#include "driver/launchers/scheduler.hpp"
#include "driver/study/owned_study.hpp"
#include "optimizers/registry.hpp"

namespace assay {
namespace {

// The study chooses its series anew, and what old runs reported stays as it is.
void forget_series(Store& store, Changes& changes) {
  if (std::exchange(changes.progress.series, {}).empty()) return;
  if (changes.trials.empty())
    store.for_each_trial([&](Trial trial) { changes.trials.push_back(std::move(trial)); });
  for (Trial& trial : changes.trials) {
    for (Run& run : trial.runs) run.series.clear();
  }
}

// Rung values are those of the objective, so a new objective has new ones at the same rungs.
Curve rung_values_for(const Run& run, const MetricHistory& history, const StudySpec& spec,
                      bool compares_latest) {
  const Objective& objective = spec.objectives.front();
  const Curve curve = windowed(history, objective.window).curve;
  Curve rung_values;
  MetricHistory so_far;
  for (const Sample& at_rung : run.rung_values) {
    // A run that is told its rung has steps of its own, and only its last rung can be known.
    const bool is_whole = spec.stopping.by_budget && &at_rung == &run.rung_values.back();
    const auto first_after = std::ranges::lower_bound(curve, at_rung.step, {}, &Sample::step);
    if (curve.empty() || (first_after == curve.end() && !is_whole)) continue;
    so_far.curve.assign(curve.begin(), is_whole ? curve.end() : first_after + 1);
    const double value = so_far.summarize(compares_latest ? Use::Last : Use::Best,
                                          objective.direction, so_far.curve.back().value);
    if (std::isfinite(value)) rung_values.push_back({at_rung.step, value});
  }
  return rung_values;
}

// The original's executors may be alive, and are none of the copy's business.
void disown_executors(Store& store, Changes& changes) {
  for (Executor& executor : store.executors()) {
    if (executor.state == ExecutorState::Gone) continue;
    executor.process = {};
    executor.launcher = kManualLauncher;
    executor.job.clear();
    executor.state = ExecutorState::Ending;
    executor.note = "it belongs to the study that this one was copied from";
    changes.executors.push_back(std::move(executor));
  }
}

bool bears_on_rulings(const config::Node& before, const config::Node& after) {
  const auto text_of = [](const config::Node* node) {
    return node != nullptr ? config::write_document(*node) : "";
  };
  return std::ranges::any_of(
      Strings{"parameters", "constraints", "ablation", "folds", "repeats", "require", "objective"},
      [&](const std::string& key) {
        return text_of(before.find(key)) != text_of(after.find(key));
      });
}

}  // namespace

std::vector<Trial> rule_anew(Store& store, const StudySpec& spec, Changes& changes) {
  std::vector<Trial> outdated;
  core::Standings standings(spec);
  const bool lacks_peak_steps =
      !std::exchange(changes.progress.is_ruled, true) && spec.objectives.front().use == Use::Best;
  const auto rule = [&](Trial& trial) {
    const auto before = std::tuple(trial.outdated, trial.unmet, trial.shortfall, trial.exact_key);
    for (const RunId id : lacks_peak_steps ? core::runs_of(trial) : std::vector<RunId>()) {
      Run& run = trial.runs[id.repeat];
      for (const Sample& sample : store.curve(id, spec.objectives.front().metric)) {
        if (!run.peak_step && sample.value == run.peak) run.peak_step = sample.step;
      }
    }
    core::check_against_study(trial, spec);
    standings.update(trial);
    if (std::get<0>(before).empty() && !trial.outdated.empty() && !trial.values.empty())
      outdated.push_back({.id = trial.id, .outdated = trial.outdated});
    return lacks_peak_steps ||
           before != std::tie(trial.outdated, trial.unmet, trial.shortfall, trial.exact_key);
  };
  if (changes.trials.empty()) {
    store.for_each_trial([&](Trial trial) {
      if (rule(trial)) changes.trials.push_back(std::move(trial));
    });
  } else {
    std::ranges::for_each(changes.trials, rule);
  }
  changes.progress.best = standings.leader();
  changes.progress.bar = standings.bar();
  return outdated;
}

void OwnedStudy::record_definition() {
  Revision& revision = definition_.revision;
  const Revision last = store_.latest_revision();
  Changes changes{store_.progress()};
  const Definition earlier = define_stored(dir_, last);
  const StudySpec& before = earlier.spec;
  const config::SpecChanges edits = config::compare(before, spec());
  const Strings grave = edits.needing_consent();
  has_results_ =
      changes.progress.count(TrialState::Completed) + changes.progress.count(TrialState::Stopped) >
          0 ||
      !store_.open_attempts().empty();
  if (!grave.empty() && has_results_ && !options_.accept_changes) {
    throw UsageError(fmt::format(
        "{} has results from before this change:\n  {}\nTo mix old and new results, add "
        "--accept-changes. For a fresh study, give another `name` or --dir",
        shown_path(dir_), join(grave, "\n  ")));
  }

  make_folder(resolve_path(dir_, layout::kExecutors));
  make_folder(resolve_path(dir_, layout::kTrials));
  log_.emplace(resolve_path(dir_, layout::kDriverLog));
  limit_adoption(before);
  remove_address(dir_);
  for (const Strings* lines : {&edits.space, &grave}) {
    for (const std::string& line : *lines) log_->info(line);
  }

  StudyIdentity identity = store_.identity();
  if (is_copy(dir_, identity)) {
    log_->info("this folder is a copy: it gets an identity and keys of its own");
    identity.id = random_token();
    identity.folder = folder_identity(dir_);
    disown_executors(store_, changes);
    remove_tree(resolve_path(dir_, layout::kDriverJobs));
  }
  // Running trials would go on with the old paths, or the old command.
  if (identity.path != dir_ || !grave.empty()) options_.adopt = false;
  identity.path = dir_;
  if (!edits.objective.empty()) reevaluate(changes, before.objectives.front());
  if (!edits.command.empty() || !edits.reading.empty()) {
    forget_series(store_, changes);
    options_.adopt = false;
  }
  for (const std::string& edit : has_results_ ? edits.reading : Strings())
    warnings_.push_back(edit +
                        ". Earlier trials keep the values and steps that were read then, which may "
                        "not compare with new ones. For a fresh study, give another `name`");
  for (const std::string& edit : has_results_ ? edits.length : Strings())
    warnings_.push_back(edit +
                        ". Earlier trials keep the values that they ended with, which may not "
                        "compare with new ones. For a fresh study, give another `name`");
  if (!changes.progress.is_ruled && changes.progress.trials() > 0 && spec().stopping.has_rule())
    warnings_.push_back(
        "this study began under Assay 0.2, and its method has changed since: stopping rules allow "
        "for noise, `auto` "
        "halves adaptively under a budget, and the default search learns from whole curves. "
        "Earlier results and stops all stand");
  if (!changes.progress.is_ruled || bears_on_rulings(earlier.document, definition_.document)) {
    const std::vector<Trial> outdated = rule_anew(store_, spec(), changes);
    if (!outdated.empty())
      warnings_.push_back(fmt::format(
          "{} set aside, since the study could no longer run {} (trial {}: {}). {} kept, and will "
          "count again if the edit is undone",
          count_of(std::ssize(outdated), "earlier trial") + (outdated.size() == 1 ? " is" : " are"),
          outdated.size() == 1 ? "it" : "them", outdated.front().id, outdated.front().outdated,
          outdated.size() == 1 ? "It is" : "They are"));
  }
  if (spec().seed) changes.progress.seed = *spec().seed;
  revision.id = last.id + (revision.text == last.text ? 0 : 1);
  commit(changes, &identity, &revision);

  replace_file(resolve_path(dir_, layout::kStudyFile), revision.text);
  keys_ = read_keys(dir_).value_or(Keys{});
  if (keys_.study_id != identity.id) write_keys(dir_, keys_ = generate_keys(identity.id));
}

void OwnedStudy::limit_adoption(const StudySpec& before) {
  const LauncherSpec& old = before.launcher;
  const LauncherSpec& now = spec().launcher;
  // Their slots were cut for other runs, or they look for their files elsewhere.
  if (before.resources != spec().resources || old.executors_per_job != now.executors_per_job ||
      old.shared != now.shared || old.setup != now.setup || old.files != now.files)
    options_.adopt = false;
  if (old.kind != now.kind && (is_cluster(old.kind) || is_cluster(now.kind)))
    options_.adopt = false;
  // A waiting job already has its bundle, with the last driver's address in it.
  const auto address = read_address(dir_);
  const bool has_old_address = is_cluster(now.kind) &&
                               scheduler_for(now.kind).stages_at_submission && !now.shared &&
                               (!address || address->host != host_name());
  adopts_waiting_ = old.pools == now.pools && old.slots == now.slots &&
                    old.options == now.options && !has_old_address;
}

void OwnedStudy::freeze_code() {
  const std::string& work_dir = spec().command.work_dir;
  site_.snapshot = latest_snapshot(dir_);
  Strings changed;
  if (site_.snapshot > 0 && !options_.keeps_snapshot)
    changed = changes_since(site_.snapshot, dir_, work_dir);
  if (site_.snapshot == 0 || (!changed.empty() && (options_.accept_changes || !has_results_))) {
    site_.snapshot = take_snapshot(dir_, work_dir);
    log_->info("the code is frozen in " + layout::snapshot(site_.snapshot));
    if (!spec().launcher.shared) options_.adopt = false;  // They carry the old code.
  } else if (const auto script = std::ranges::find_if(changed, is_script_name);
             script != changed.end()) {
    warnings_.push_back(fmt::format(
        "{} has changed, but trials run the copy in {}. --accept-changes freezes the code anew",
        *script, shown_path(resolve_path(dir_, layout::snapshot(site_.snapshot)))));
  }
  if (const Strings staying = spec().launcher.shared ? Strings() : left_behind(site_);
      !staying.empty()) {
    warnings_.push_back(
        fmt::format("these look like data, and do not travel with the jobs unless the launcher's "
                    "`files` names them: {}",
                    printable(join(staying, ", "), 500)));
  }
}

// Old trials are judged by the new objective if they reported it, and otherwise have no value.
void OwnedStudy::reevaluate(Changes& changes, const Objective& before) {
  const Objective& now = spec().objectives.front();
  // A population's later trials rest on its earlier ones, so it cannot be judged again.
  const bool rejudges =
      !spec().search_traits.breeds && std::tie(before.metric, before.direction, before.window) !=
                                          std::tie(now.metric, now.direction, now.window);
  std::set<TrialId> rejudged;
  const bool compares_latest = make_policy(spec(), 0)->traits().ladder.compares_latest;
  store_.for_each_trial([&](Trial trial) { changes.trials.push_back(std::move(trial)); });
  for (Trial& trial : changes.trials) {
    for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) {
      Run& run = trial.runs[id.repeat];
      run.earlier.clear();  // Its value was by the earlier objective.
      const std::vector<MetricHistory> histories = store_.histories(id, spec().objectives);
      run.rung_values = rung_values_for(run, histories.front(), spec(), compares_latest);
      run.steps = std::ssize(histories.front().curve);
      if (rejudges && run.state == TrialState::Stopped && run.stop &&
          run.stop->cause == StopCause::Rule) {
        run.stop->cause = StopCause::Edit;
        run.reason = "it was stopped under an earlier objective";
        run.rung_values.clear();
        rejudged.insert(trial.id);
      }
      if (gives_value(run.state)) core::evaluate(run, histories, spec().objectives);
    }
    core::aggregate(trial);
  }
  if (!rejudged.empty())
    warnings_.push_back(
        fmt::format("the rule stopped {} under the earlier objective. `assay run` starts each "
                    "over, to judge it again",
                    count_of(std::ssize(rejudged), "trial")));
  values_changed_ = true;
}

}  // namespace assay
