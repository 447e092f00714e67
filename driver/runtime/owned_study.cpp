#include "driver/runtime/owned_study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "common/base/random.hpp"
#include "common/folders/scripts.hpp"
#include "common/folders/snapshot.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "driver/config/changes.hpp"
#include "driver/config/inputs.hpp"
#include "driver/core/means.hpp"
#include "driver/core/trials.hpp"
#include "driver/launchers/job_bundle.hpp"
#include "driver/report/copies.hpp"
#include "driver/report/experiment.hpp"
#include "driver/runtime/background_sampler.hpp"
#include "driver/store/packs.hpp"
#include "optimizers/registry.hpp"

namespace assay {
namespace {

std::string prepared(const std::string& dir) {
  check_study_folder(dir);
  make_folder(dir);
  return dir;
}

std::vector<MetricHistory> histories_of(Store& store, RunId run, const StudySpec& spec) {
  std::vector<MetricHistory> histories;
  histories.reserve(spec.objectives.size());
  for (const Objective& objective : spec.objectives)
    histories.push_back(store.history(run, objective.metric));
  return histories;
}

// The study chooses its series anew, and what old runs reported stays as it is.
void forget_series(Store& store, Changes& changes) {
  if (std::exchange(changes.progress.series, {}).empty()) return;
  if (changes.trials.empty())
    store.for_each_trial([&](Trial trial) { changes.trials.push_back(std::move(trial)); });
  for (Trial& trial : changes.trials) {
    for (Run& run : trial.runs) run.series.clear();
  }
}

void teach_history(Stopper& stopper, Store& store, const TrialTable& trials,
                   const StudySpec& spec) {
  const Objective& objective = spec.objectives.front();
  std::vector<Trial> latest;
  for (TrialId id = trials.size() - 1; id >= 0 && latest.size() < stopper.history_size(); --id) {
    if (Trial trial = trials.copy_of(id); !trial.values.empty()) latest.push_back(std::move(trial));
  }
  std::ranges::reverse(latest);
  for (const Trial& trial : latest) {
    std::vector<Curve> curves;
    for (const RunId id : core::repeats_of(trial)) {
      if (!trial.runs[id.repeat].values.empty())
        curves.push_back(store.history(id, objective.metric).curve);
    }
    stopper.observe_curve(core::mean_of_bests(curves, objective.direction));
  }
}

// Rung values are those of the objective, so a new objective has new ones at the same rungs.
Curve rung_values_for(const Run& run, const MetricHistory& history, const StudySpec& spec,
                      bool compares_latest) {
  const Objective& objective = spec.objectives.front();
  const Curve& curve = history.curve;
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
    executor.launcher = LauncherKind::Manual;
    executor.job.clear();
    executor.state = ExecutorState::Ending;
    executor.note = "it belongs to the study that this one was copied from";
    changes.executors.push_back(std::move(executor));
  }
}

}  // namespace

void check_study_folder(const std::string& dir) {
  if (exists(resolve_path(dir, layout::kStore))) return;
  if (exists(dir) && !is_folder(dir))
    throw UsageError(
        fmt::format("{} is a file. Give the study a folder with --dir", shown_path(dir)));
  for (const std::string& name : list_folder(dir)) {
    // A crash while the study was being created leaves these, and a rival may just have made it.
    if (name.starts_with(layout::kOwner) && is_folder(resolve_path(dir, name))) continue;
    if (name == std::string(layout::kStore) + ".new" || name == "lost+found") continue;
    if (exists(resolve_path(dir, layout::kStore))) return;
    throw UsageError(
        fmt::format("{} is not empty, and is not a study: it has '{}' but no {}. Choose another "
                    "folder with --dir, or another `name`",
                    shown_path(dir), printable(name), layout::kStore));
  }
}

OwnedStudy::OwnedStudy(std::string dir, Definition definition, OpenOptions options)
    : dir_(std::move(dir)),
      definition_(std::move(definition)),
      options_(options),
      ownership_(prepared(dir_), options.take_over),
      store_(open_store()),
      packer_(dir_, spec().packs_folders) {
  record_definition();
  site_ = site_of(dir_, store_, spec());
  if (spec().snapshot) freeze_code();
}

Store OwnedStudy::open_store() {
  Revision& revision = definition_.revision;
  revision.relative_work_dir = relative_path(revision.work_dir, dir_);
  if (!exists(resolve_path(dir_, layout::kStore))) {
    revision.id = 1;
    Store::create(dir_, {random_token(), folder_identity(dir_), dir_}, revision);
  }
  return Store::open_to_write(dir_);
}

void OwnedStudy::record_definition() {
  Revision& revision = definition_.revision;
  const Revision last = store_.latest_revision();
  Changes changes{store_.progress()};
  const StudySpec before = define_stored(dir_, last).spec;
  const config::SpecChanges edits = config::compare(before, spec());
  const Strings grave = edits.needing_consent();
  has_results_ = changes.progress.best || !store_.open_attempts().empty();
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
  if (!edits.objective.empty()) reevaluate(changes);
  if (!edits.command.empty() || !edits.reading.empty()) {
    forget_series(store_, changes);
    options_.adopt = false;
  }
  for (const std::string& edit : has_results_ ? edits.reading : Strings())
    warnings_.push_back(edit +
                        ". Earlier trials keep the values and steps that were read then, which may "
                        "not compare with new ones. For a fresh study, give another `name`");
  if (spec().seed) changes.progress.seed = *spec().seed;
  revision.id = last.id + (revision.text == last.text ? 0 : 1);
  commit(changes, &identity, &revision);

  replace_file(resolve_path(dir_, layout::kStudyFile), revision.text);
  keys_ = read_keys(dir_).value_or(Keys{});
  if (keys_.study_id != identity.id) write_keys(dir_, keys_ = generate_keys(identity.id));
}

void OwnedStudy::commit(const Changes& changes, const StudyIdentity* identity,
                        const Revision* revision) {
  if (!ownership_.is_held())
    throw StudyIsOwned(fmt::format(
        "this driver no longer owns {}: it was moved, removed or taken over", shown_path(dir_)));
  store_.commit(changes, identity, revision);
}

void OwnedStudy::limit_adoption(const StudySpec& before) {
  const LauncherSpec& old = before.launcher;
  const LauncherSpec& now = spec().launcher;
  // Their slots were cut for other runs, or they look for their files elsewhere.
  if (before.resources != spec().resources || old.shared != now.shared || old.setup != now.setup ||
      old.files != now.files)
    options_.adopt = false;
  if (old.kind != now.kind && (is_cluster(old.kind) || is_cluster(now.kind)))
    options_.adopt = false;
  // A waiting application already has its bundle, with the last driver's address in it.
  const auto address = read_address(dir_);
  const bool has_old_address =
      now.kind == LauncherKind::Yarn && !now.shared && (!address || address->host != host_name());
  adopts_waiting_ = old.job == now.job && old.slots == now.slots &&
                    old.memory_bytes == now.memory_bytes && old.vcores == now.vcores &&
                    !has_old_address;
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
void OwnedStudy::reevaluate(Changes& changes) {
  const auto stopper = make_stopper(spec());
  store_.for_each_trial([&](Trial trial) { changes.trials.push_back(std::move(trial)); });
  for (Trial& trial : changes.trials) {
    for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) {
      Run& run = trial.runs[id.repeat];
      const std::vector<MetricHistory> histories = histories_of(store_, id, spec());
      run.rung_values = rung_values_for(run, histories.front(), spec(),
                                        stopper && stopper->ladder().compares_latest);
      run.steps = std::ssize(histories.front().curve);
      if (core::gives_value(run.state)) core::evaluate(run, histories, spec().objectives);
    }
    core::aggregate(trial);
  }
  changes.progress.best.reset();
  values_changed_ = true;
}

StudyMachine OwnedStudy::resume() {
  StudySpec to_run = spec();
  if (site_.snapshot > 0)
    config::move_to_snapshot(definition_.document, to_run,
                             resolve_path(dir_, layout::snapshot(site_.snapshot)));
  StudyMachine machine = load_machine(
      store_, to_run,
      {definition_.revision.id, options_.adopt, options_.search, adopts_waiting_, site_.snapshot},
      options_.has_loop ? model_wakeup_ : nullptr);
  if (to_run.metrics.writes_events && !to_run.command.words.empty())
    export_experiment(dir_, to_run);
  mend_copies(machine.state());
  return machine;
}

void OwnedStudy::mend_copies(const core::State& state) {
  const StudyView study = view();
  const Strings names = list_folder(resolve_path(dir_, layout::kTrials));
  const std::unordered_set<std::string> unpacked(names.begin(), names.end());
  bool has_volume = false;
  for (TrialId id = 0; id < state.trials.size(); ++id) {
    if (id % packs::kTrialsPerVolume == 0) has_volume = exists(packs::volume_of(dir_, id));
    if (has_volume && !values_changed_ && !unpacked.contains(std::to_string(id))) continue;
    const Trial trial = state.trials.copy_of(id);
    for (std::int64_t repeat = 0; repeat < std::ssize(trial.runs); ++repeat) {
      const Run& run = trial.runs[repeat];
      if (is_finished(run.state) && (values_changed_ || lacks_copies(dir_, run)))
        export_run(study, trial, repeat);
    }
    packer_.offer(trial, state.progress);
  }
}

StudyView OwnedStudy::view() { return view_of(dir_, store_, spec(), std::nullopt); }

Site site_of(const std::string& dir, Store& store, const StudySpec& spec) {
  Site site{dir, store.identity().id, spec};
  for (const Executor& executor : store.executors()) {
    site.has_launched = site.has_launched || is_cluster(executor.launcher);
    if (!executor.job.empty()) site.recorded_jobs.push_back(executor.job);
  }
  return site;
}

StudyMachine load_machine(Store& store, const StudySpec& spec, core::DriverOptions options,
                          const std::shared_ptr<const Wakeup>& model_wakeup) {
  StoredStudy stored{.progress = store.progress(),
                     .trials = store.roster(),
                     .open_attempts = store.open_attempts(),
                     .executors = store.executors()};
  for (const TrialId open : stored.trials.not_done()) {
    const Trial& trial = stored.trials[open];
    for (RunId id{trial.id, 0}; id.repeat < std::ssize(trial.runs); ++id.repeat) {
      const Run& run = trial.runs[id.repeat];
      if (is_finished(run.state) && is_finished(trial.state)) continue;
      if (!run.metrics.empty()) stored.histories[id] = histories_of(store, id, spec);
      if (spec.resources.averages_ranks) stored.rank_curves[id] = store.rank_curves(id);
    }
  }
  const std::int64_t seed = spec.seed.value_or(stored.progress.seed);
  Methods methods{make_sampler(spec, seed), make_stopper(spec)};
  // A population's next trial is quick to find, and right only for that very moment.
  if (model_wakeup && methods.sampler->learns() && spec.search.name != "pbt")
    methods.sampler = run_in_background(std::move(methods.sampler), random_entry().make(spec, seed),
                                        model_wakeup);
  if (methods.stopper) teach_history(*methods.stopper, store, stored.trials, spec);
  return {spec, options, std::move(methods), std::move(stored)};
}

StudyView view_of(const std::string& dir, Store& store, const StudySpec& spec,
                  std::optional<ProcessIdentity> driver) {
  return {dir, store, spec,
          [dir, &store](std::int64_t id) { return define_stored(dir, store.revision(id)).spec; },
          std::move(driver)};
}

bool is_copy(const std::string& dir, const StudyIdentity& identity) {
  if (!identity.folder.empty() && !folder_identity(dir).empty())
    return !is_same_folder(dir, identity.folder);
  // Where inodes say nothing, it is one if the study is still at its old path, and that path does
  // not lead to this very folder.
  std::optional<Keys> keys;
  failure_of([&] { keys = read_keys(identity.path); });
  if (identity.path == dir || !keys || keys->study_id != identity.id) return false;
  const std::string probe = "probe-" + random_token();
  replace_file(resolve_path(dir, probe), "");
  const bool is_same = exists(resolve_path(identity.path, probe));
  remove_tree(resolve_path(dir, probe));
  return !is_same;
}

}  // namespace assay
