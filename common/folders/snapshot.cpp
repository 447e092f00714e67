#include "common/folders/snapshot.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/random.hpp"
#include "common/folders/file_kinds.hpp"
#include "common/folders/references.hpp"
#include "common/metrics/vocabulary.hpp"
#include "common/model/layout.hpp"
#include "common/os/glob.hpp"
#include "common/space/json.hpp"

namespace assay {
namespace {

using Action = Surveyed::Action;
using Files = std::map<std::string, Surveyed>;

bool is_writable(const std::string& path) { return ::access(path.c_str(), R_OK | W_OK) == 0; }

std::string stamp_by_time(const FileStatus& status) {
  return fmt::format("{}@{}", status.size, status.modified_ns);
}

std::string stamp_by_content(const std::string& file) {
  const FileStatus status = status_behind(file);
  std::string stamp = stamp_by_time(status);
  if (status.size <= kLargestCopiedBytes)
    failure_of([&] { stamp = fmt::format("{:x}", stable_hash(read_file(file).value_or(""))); });
  return stamp;
}

// Fills in the manifest's `place`, `above` and `watched`. Returns the neighbours of the project
// that the code visibly reaches, as paths relative to the project.
Strings link_what_is_above(const Project& project, const References& references,
                           Manifest& manifest) {
  constexpr std::size_t kMostNeighbours = 100;
  std::string top = project.folder;
  for (int level = 0; level < references.levels_up() && top != "/"; ++level) top = parent_of(top);
  if (top == project.folder) return {};
  manifest.above.clear();
  manifest.watched.clear();
  Strings reached;
  int level = 0;
  manifest.place = relative_path(project.folder, top);
  for (std::string inner = project.folder; inner != top; inner = parent_of(inner)) {
    const std::string outer = parent_of(inner);
    const Strings names = visible_names(outer);
    ++level;
    // Programs that follow links, as TensorBoard does, should not be led through the whole disk.
    const bool takes_all = inner == project.folder && outer != "/" && references.climbs_to("..") &&
                           names.size() <= kMostNeighbours;
    for (const std::string& name : names) {
      const std::string full = (outer == "/" ? "" : outer) + "/" + name;
      const bool is_named = outer == "/" ? references.climbs_to(name) : references.mentions(name);
      if (full == inner || (!takes_all && !is_named)) continue;
      manifest.above[relative_path(full, top)] = full;
      if (!is_named || lies_within(project.study_dir, {full}) || is_environment(full)) continue;
      // The folders at the root are the system's.
      if (outer != "/" && references.reaches(level, name))
        reached.push_back(relative_path(full, project.folder));
      // The user may be training by hand in a neighbour that the code mentions by chance.
      if (references.climbs_to(name) ||
          has_part_among(name, "out output outputs checkpoints ckpt saved results"))
        manifest.watched.push_back(relative_path(full, top));
    }
  }
  return reached;
}

// Returns the shared models that a run may overwrite. A view cannot stop a run from writing to an
// absolute path or inside a linked folder.
Strings endangered_models(const Project& project, const References& references,
                          const Files& files) {
  Strings folders;
  std::ranges::copy_if(references.full_paths(), std::back_inserter(folders),
                       [&](const std::string& path) {
                         return references.saves_to(path) &&
                                !lies_within(path, project.links + Strings{project.study_dir});
                       });
  for (const auto& [path, entry] : files) {
    if (entry.action == Action::Link && entry.status.kind == FileStatus::Kind::Folder &&
        references.mentions(file_name_of(path)) && !lies_within(path, project.links))
      folders.push_back(normal_path(resolve_path(project.folder, path)));
  }
  Strings models;
  for (const std::string& folder : folders) {
    if (is_environment(folder)) continue;
    for (const auto& [path, status] : find_models(folder, file_name_of(folder), 2)) {
      if (!is_writable(path) || lies_within(path, project.links) || is_listed(path, models))
        continue;
      if (references.saves_to(folder) || is_resume_name(path) ||
          references.writes(file_name_of(path)) ||
          has_part_among(relative_path(path, parent_of(folder)),
                         "best ckpt checkpoint checkpoints"))
        models.push_back(path);
    }
  }
  return models;
}

// Plans a backup of as many of `models` as fit, starting with the smallest.
void plan_backups(Strings models, const std::string& study_dir, Manifest& manifest) {
  std::ranges::stable_sort(models, {},
                           [](const std::string& path) { return status_behind(path).size; });
  std::int64_t room = std::min(kMostModelBytes, free_bytes(study_dir) / 4);
  for (const std::string& path : models) {
    room -= status_behind(path).size;
    (room < 0 ? manifest.unguarded : manifest.backed_up).push_back(path);
  }
}

// Builds the project's manifest, and adds to `files` the neighbours that are frozen with it.
Manifest manifest_of(const Project& project, Files& files) {
  References references(project, files);
  Manifest manifest{.project = project.folder, .subfolder = project.subfolder};
  // Code in a neighbour may in turn reach others.
  for (std::size_t frozen = 0;;) {
    const Strings reached = link_what_is_above(project, references, manifest);
    if (reached.size() <= frozen) break;
    frozen = reached.size();
    std::erase_if(files, [](const auto& file) { return file.first.starts_with("../"); });
    files.merge(survey_neighbours(project, reached));
    references = References(project, files);
  }
  manifest.code = {references.used().begin(), references.used().end()};
  plan_backups(endangered_models(project, references, files), project.study_dir, manifest);
  for (const std::string& path : references.full_paths()) {
    if (!lies_within(path, project.links) && !lies_within(path, {project.study_dir}) &&
        !is_environment(path))
      manifest.watched.push_back(path);
  }
  std::string all_code;
  for (const auto& [path, entry] : files) {
    const std::string full = resolve_path(project.folder, path);
    const bool is_exposed = entry.action == Action::Link && !lies_within(path, project.links);
    if (entry.status.kind != FileStatus::Kind::File) {
      if (is_exposed && references.mentions(file_name_of(path)) && !is_environment(full))
        manifest.watched.push_back(
            manifest.place.empty() ? path : normal_path(manifest.place + "/" + path));
      continue;
    }
    const bool is_code = references.used().contains(path);
    manifest.stamps[path] =
        is_code || is_code_name(path) ? stamp_by_content(full) : stamp_by_time(entry.status);
    if (is_code) all_code += path + manifest.stamps[path];
    if (is_exposed && is_model_name(path) && is_writable(full)) manifest.unguarded.push_back(path);
  }
  if (!all_code.empty()) manifest.digest = fmt::format("{:08x}", stable_hash(all_code) >> 32);
  for (const std::string& path : project.links) {
    const std::string name = file_name_of(path);
    if (!path.starts_with('/') && !status_of(resolve_path(project.folder, path)) &&
        !contains(name.substr(1), ".") && !references.writes(name))
      manifest.link_folders.push_back(path);
  }
  return manifest;
}

Map json_of(const TextMap& texts) {
  Map json;
  for (const auto& [name, text] : texts) json.push_back({name, text});
  return json;
}

// Snapshots share the large files that have stayed the same.
void copy_into_snapshot(const std::string& source, const std::string& earlier,
                        const FileStatus& status, const std::string& copy) {
  if (status.size > kLargestCopiedBytes && status_of(earlier) == status &&
      ::link(earlier.c_str(), copy.c_str()) == 0)
    return;
  copy_file(source, copy);
}

void back_up(const Strings& models, const std::string& folder, const std::string& earlier) {
  for (const std::string& path : models) {
    make_folder(parent_of(folder + path));
    restrict_mode(folder, 0700);
    copy_into_snapshot(path, earlier + path, status_behind(path), folder + path);
  }
}

bool is_written_by_trials(const std::string& study_dir, const std::string& path) {
  constexpr int kTrialsToLookAt = 8;
  for (int trial = 0; trial < kTrialsToLookAt; ++trial) {
    const std::string folder = fmt::format("{}/{}/{}", study_dir, layout::kTrials, trial);
    // With repeats or folds, each run has its own folder inside the trial's.
    for (const std::string& run : Strings{"."} + list_folder(folder)) {
      const std::string files = fmt::format("{}/{}/{}", folder, run, layout::kFiles);
      if (is_real_folder(files) && exists(resolve_path(files, path))) return true;
    }
  }
  return false;
}

}  // namespace

Manifest describe_project(const Project& project) {
  Files files = survey_project(project);
  return manifest_of(project, files);
}

std::string frozen_path(const std::string& snapshot, const std::string& place,
                        const std::string& path) {
  if (!path.starts_with("../")) return resolve_path(snapshot, path);
  return resolve_path(snapshot + layout::kAboveSuffix, normal_path(place + "/" + path));
}

Manifest read_manifest(const std::string& snapshot) {
  const Value json = parse_json(read_file(snapshot + ".json").value_or("")).value_or(Value());
  const auto text = [&](const char* key) { return json[key].is_null() ? "" : to_text(json[key]); };
  const auto texts = [&](const char* key) {
    TextMap all;
    if (const Map* fields = json[key].as<Map>()) {
      for (const auto& [name, value] : *fields) all[name] = to_text(value);
    }
    return all;
  };
  const auto list = [&](const char* key) {
    Strings all;
    if (const List* items = json[key].as<List>()) {
      for (const Value& item : *items) all.push_back(to_text(item));
    }
    return all;
  };
  return {text("project"), texts("stamps"), list("code"),      text("digest"),
          text("place"),   texts("above"),  text("subfolder"), list("watched")};
}

std::int64_t latest_snapshot(const std::string& study_dir) {
  std::int64_t latest = 0;
  for (const std::string& name : list_folder(resolve_path(study_dir, layout::kSnapshots)))
    latest = std::max(latest, parse_integer(name).value_or(0));
  return latest;
}

std::int64_t take_snapshot(const Project& project) {
  const std::int64_t number = latest_snapshot(project.study_dir) + 1;
  const std::string folder = resolve_path(project.study_dir, layout::snapshot(number));
  const std::string earlier = resolve_path(project.study_dir, layout::snapshot(number - 1));
  const std::string draft = folder + ".partial";
  Files files = survey_project(project);
  Manifest manifest = manifest_of(project, files);
  const Manifest before = read_manifest(earlier);
  const std::string above = folder + layout::kAboveSuffix;
  for (const std::string& unfinished : {draft, above, folder + layout::kBackupSuffix})
    remove_tree(unfinished);
  make_folder(draft);
  const mode_t mode = mode_for_copy(project.folder);
  restrict_mode(draft, mode);
  for (const auto& [path, entry] : files) {
    const std::string source = normal_path(resolve_path(project.folder, path));
    const bool is_above = path.starts_with("../");
    const std::string copy = frozen_path(is_above ? folder : draft, manifest.place, path);
    if (is_above && make_folder(parent_of(copy))) restrict_mode(above, mode);
    if (entry.action == Action::Link) make_link(source, copy);
    if (entry.action == Action::Copy)
      copy_into_snapshot(source, frozen_path(earlier, before.place, path), entry.status, copy);
    if (entry.action == Action::MakeFolder)
      make_folder(copy), restrict_mode(copy, mode_for_copy(source));
  }
  back_up(manifest.backed_up, folder + layout::kBackupSuffix, earlier + layout::kBackupSuffix);
  if (!before.project.empty() && edits_between(before, manifest, project.study_dir).empty())
    manifest.digest = before.digest;
  replace_file(folder + ".json",
               to_json(Map{{"project", manifest.project},
                           {"stamps", json_of(manifest.stamps)},
                           {"code", manifest.code},
                           {"digest", manifest.digest},
                           {"place", manifest.place},
                           {"above", json_of(manifest.above)},
                           {"subfolder", manifest.subfolder},
                           {"watched", manifest.watched}}),
               Durability::Synced, mode & 0666);
  move_path(draft, folder);
  return number;
}

void mend_snapshot(const std::string& snapshot) {
  const Manifest manifest = read_manifest(snapshot);
  for (const auto& [path, stamp] : manifest.stamps) {
    const std::string copy = frozen_path(snapshot, manifest.place, path);
    const std::string source = resolve_path(manifest.project, path);
    const FileStatus status = status_of(copy).value_or(FileStatus());
    if (status.kind != FileStatus::Kind::File || !contains(stamp, "@") ||
        stamp_by_time(status) == stamp || stamp_by_time(status_behind(source)) != stamp)
      continue;
    remove_tree(copy);
    copy_file(source, copy);
  }
}

Strings differences(const Manifest& one, const Manifest& other) {
  std::set<std::string> paths;
  for (const Manifest* manifest : {&one, &other}) {
    for (const auto& [path, stamp] : manifest->stamps) paths.insert(path);
  }
  std::erase_if(paths, [&](const std::string& path) {
    return one.stamps.contains(path) && other.stamps.contains(path) &&
           one.stamps.at(path) == other.stamps.at(path);
  });
  return {paths.begin(), paths.end()};
}

Strings edits_between(const Manifest& one, const Manifest& other, const std::string& study_dir) {
  Strings paths = differences(one, other);
  std::erase_if(paths, [&](const std::string& path) {
    const bool is_used =
        std::ranges::binary_search(one.code, path) || std::ranges::binary_search(other.code, path);
    return !is_used || (!is_code_name(path) && is_written_by_trials(study_dir, path));
  });
  // A data file that only one side has is no edit by itself, since the same code has run without
  // it.
  const auto is_new_data = [&](const std::string& path) {
    return !is_code_name(path) && !(one.stamps.contains(path) && other.stamps.contains(path));
  };
  return std::ranges::all_of(paths, is_new_data) ? Strings() : paths;
}

bool has_same_code(const Manifest& manifest, const std::string& project,
                   const std::string& study_dir) {
  Manifest now = manifest;
  for (const std::string& path : manifest.code)
    now.stamps[path] = stamp_by_content(resolve_path(project, path));
  return !manifest.project.empty() && edits_between(manifest, now, study_dir).empty();
}

}  // namespace assay
