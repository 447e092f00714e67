// Decides which snapshot of the project a study's runs start from.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "common/folders/file_kinds.hpp"
#include "common/folders/snapshot.hpp"
#include "common/metrics/reading_setting.hpp"
#include "common/model/layout.hpp"
#include "driver/launchers/job_bundle.hpp"
#include "driver/study/owned_study.hpp"
#include "driver/study/provenance.hpp"

namespace assay {
namespace {

std::string list_of(const Strings& paths) { return printable(join(paths, ", "), 500); }

// A rerun works from the snapshot of the trial that it repeats, and needs no copy of it.
void borrow_snapshot(const std::string& study_dir, const std::string& snapshot) {
  const std::string own = resolve_path(study_dir, layout::snapshot(1));
  for (const char* ending : {".json", layout::kProvenanceSuffix, layout::kAboveSuffix, ""})
    make_link(relative_path(snapshot + ending, parent_of(own)), own + ending);
}

// A hook runs in the project itself, and no result rests on its script.
std::string without_hooks(std::string definition, const StudySpec& spec) {
  for (const auto& [event, words] : spec.hooks.commands) {
    for (const std::string& word : words) {
      if (is_code_name(word) && !contains(join(spec.command.words, " "), file_name_of(word)))
        boost::replace_all(definition, word, "");
    }
  }
  return definition;
}

// Only the user knows whether the script saves to such a model, and a wrong guess would destroy it.
void refuse_unguarded_models(const Manifest& manifest, const std::string& study_file_folder) {
  if (manifest.unguarded.empty()) return;
  Strings paths;
  for (const std::string& model : manifest.unguarded) {
    const std::string full = normal_path(resolve_path(manifest.project, model));
    paths.push_back(
        yaml_text(model.starts_with('/') ? full : relative_path(full, study_file_folder)));
  }
  const bool is_in_view = std::ranges::none_of(
      manifest.unguarded, [](const std::string& model) { return model.starts_with('/'); });
  throw UsageError(fmt::format(
      "there is no room for a copy of {0}, so a run that saved there would overwrite yours. If the "
      "script only reads it, add `links: [{0}]` to the study. If it saves there, {1}",
      list_of(paths),
      is_in_view ? fmt::format("add `outputs: [{}]`", list_of(paths))
                 : "have it save to a relative path or below {trial_dir}"));
}

Strings edits_between_snapshots(const std::string& study_dir, std::int64_t latest) {
  std::set<std::string> edited;
  const Manifest last = read_manifest(resolve_path(study_dir, layout::snapshot(latest)));
  for (std::int64_t number = 1; number < latest; ++number) {
    const Manifest earlier = read_manifest(resolve_path(study_dir, layout::snapshot(number)));
    for (const std::string& path :
         earlier.project.empty() ? Strings() : edits_between(earlier, last, study_dir))
      edited.insert(path);
  }
  return {edited.begin(), edited.end()};
}

}  // namespace

void OwnedStudy::freeze_code() {
  const CommandSpec& command = spec().command;
  project_dir_ = command.up_from(command.work_dir);
  if (!definition_.snapshot.empty()) borrow_snapshot(dir_, definition_.snapshot);
  if (const std::string first = resolve_path(dir_, layout::snapshot(1));
      is_folder(first) && !is_real_folder(first)) {
    site_.snapshot = 1;
    project_dir_ = read_manifest(first).project;
    // A job's `setup` runs in the project itself, as it did for the trial.
    if (spec().launcher.shared && is_folder(command.down_from(project_dir_)))
      site_.spec.command.work_dir = command.down_from(project_dir_);
    return;
  }
  site_.snapshot = latest_snapshot(dir_);
  if (site_.snapshot == 0 || !options_.keeps_snapshot) update_snapshot();
  definition_.spec.edited_files = edits_between_snapshots(dir_, site_.snapshot);
  if (const Strings staying = spec().launcher.shared ? Strings() : left_behind(site_);
      !staying.empty())
    warnings_.push_back(
        "these look like data, and do not travel with the jobs unless the launcher's `files` names "
        "them: " +
        list_of(staying));
}

void OwnedStudy::update_snapshot() {
  const CommandSpec& command = spec().command;
  const Project project{project_dir_,
                        dir_,
                        without_hooks(definition_.revision.text, spec()),
                        paths_from_top(command, command.outputs),
                        paths_from_top(command, command.links),
                        command.subfolder};
  const Manifest now = describe_project(project);
  for (const std::string& path : now.link_folders) make_folder(resolve_path(project.folder, path));

  const std::string folder = resolve_path(dir_, layout::snapshot(site_.snapshot));
  bool takes_any = options_.accept_changes || !has_results_;
  Strings changed;
  if (site_.snapshot > 0) {
    mend_snapshot(folder);
    Manifest frozen = read_manifest(folder);
    // A snapshot from release 0.3 has no manifest.
    if (frozen.project.empty())
      frozen = describe_project({folder, dir_, project.definition, project.outputs, project.links});
    // The frozen code is of no use to a study file that now stands elsewhere in the project.
    const bool has_moved = frozen.subfolder != now.subfolder;
    takes_any = takes_any || has_moved;
    changed = takes_any ? differences(frozen, now) : edits_between(frozen, now, dir_);
    std::erase_if(changed, [&](const std::string& path) {
      return lies_within(path, project.outputs + project.links);
    });
    if (has_moved || (takes_any && frozen.place != now.place)) changed.emplace_back("..");
  }
  if (site_.snapshot == 0 || (takes_any && !changed.empty())) {
    refuse_unguarded_models(now, command.work_dir);
    site_.snapshot = take_snapshot(project);
    record_provenance(dir_, site_.snapshot, command);
    log_->info("the code is frozen in " + layout::snapshot(site_.snapshot));
    // The earlier executors carry the old code.
    if (!spec().launcher.shared) options_.adopt = false;
  } else if (!changed.empty()) {
    warnings_.push_back(fmt::format(
        "{} {} changed since the study began, and trials go on with the frozen code in {}. To take "
        "the new code, add --accept-changes. For a new study with it, give another `name`",
        list_of(changed), changed.size() > 1 ? "have" : "has", shown_path(folder)));
  }
}

}  // namespace assay
