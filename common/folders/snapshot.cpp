#include "common/folders/snapshot.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "common/model/layout.hpp"
#include "common/os/files.hpp"

namespace assay {
namespace {

constexpr std::int64_t kLargestFileBytes = 10 << 20;  // Unless it is a program or a library.
constexpr std::int64_t kLargestFolderBytes = 256 << 20;
constexpr std::int64_t kMostFiles = 5000;
constexpr std::int64_t kMostLooks = 20'000;  // In one folder and those below it.

struct Entry {
  enum class Action { Copy, Link, MakeFolder };
  std::string path;
  Action action = Action::Copy;
};

class Survey {
 public:
  Survey(std::string study_dir, std::string work_dir)
      : study_dir_(std::move(study_dir)), work_dir_(std::move(work_dir)) {}

  std::vector<Entry> run() {
    Strings names = list_folder(work_dir_);
    std::ranges::sort(names);
    Part loose;  // The top folder cannot be linked to, so its files are once there are too many.
    for (const std::string& name : names) {
      Part own;
      add(name, is_folder(resolve_path(work_dir_, name)) ? own : loose);
      entries_.insert(entries_.end(), own.entries.begin(), own.entries.end());
    }
    entries_.insert(entries_.end(), loose.entries.begin(), loose.entries.end());
    return std::move(entries_);
  }

 private:
  struct Part {
    std::vector<Entry> entries;
    std::int64_t bytes = 0;
    std::int64_t looks = 0;

    bool is_full() const {
      return bytes > kLargestFolderBytes || std::ssize(entries) > kMostFiles || looks > kMostLooks;
    }
  };

  void add(const std::string& path, Part& part) const {
    const std::string full = resolve_path(work_dir_, path);
    const FileStatus status = status_of(full).value_or(FileStatus{});
    ++part.looks;
    if (status.kind == FileStatus::Kind::Folder) return add_folder(path, part);
    if (status.kind == FileStatus::Kind::Other) return;
    // A link to a file is followed, since the file may be code that lives elsewhere.
    const FileStatus file =
        status.kind == FileStatus::Kind::File
            ? status
            : status_of(exists(full) ? absolute_path(full) : full).value_or(status);
    const bool is_program = ::access(full.c_str(), X_OK) == 0 || path.ends_with(".so");
    const bool is_copied = file.kind == FileStatus::Kind::File &&
                           ::access(full.c_str(), R_OK) == 0 && !part.is_full() &&
                           file.size <= (is_program ? kLargestFolderBytes : kLargestFileBytes);
    part.entries.push_back({path, is_copied ? Entry::Action::Copy : Entry::Action::Link});
    if (is_copied) part.bytes += file.size;
  }

  void add_folder(const std::string& path, Part& part) const {
    const std::string full = resolve_path(work_dir_, path);
    const auto has = [&](const char* name) { return exists(resolve_path(full, name)); };
    if (full == study_dir_ || (has(layout::kStore) && has(layout::kExecutors)) ||
        full.ends_with("/__pycache__"))
      return;
    const bool is_hidden = path[path.rfind('/') + 1] == '.';
    std::optional<Part> own;
    if (!is_hidden && !has("pyvenv.cfg") && !has("conda-meta") &&
        ::access(full.c_str(), R_OK | X_OK) == 0) {
      own = Part{{{path, Entry::Action::MakeFolder}}};
      for (const std::string& name : list_folder(full)) {
        if (!own->is_full()) add(resolve_path(path, name), *own);
      }
      part.looks += std::min(own->looks, kMostFiles);
    }
    if (!own || own->is_full()) return part.entries.push_back({path, Entry::Action::Link});
    part.entries.insert(part.entries.end(), own->entries.begin(), own->entries.end());
    part.bytes += own->bytes;
  }

  std::string study_dir_;
  std::string work_dir_;
  std::vector<Entry> entries_;
};

}  // namespace

std::int64_t latest_snapshot(const std::string& study_dir) {
  std::int64_t latest = 0;
  for (const std::string& name : list_folder(resolve_path(study_dir, layout::kSnapshots)))
    latest = std::max(latest, parse_integer(name).value_or(0));
  return latest;
}

std::int64_t take_snapshot(const std::string& study_dir, const std::string& work_dir) {
  const std::int64_t number = latest_snapshot(study_dir) + 1;
  const std::string folder = resolve_path(study_dir, layout::snapshot(number));
  const std::string draft = folder + ".partial";
  remove_tree(draft);
  make_folder(draft);
  for (const auto& [path, action] : Survey(study_dir, work_dir).run()) {
    const std::string source = resolve_path(work_dir, path);
    if (action == Entry::Action::MakeFolder) make_folder(resolve_path(draft, path));
    if (action == Entry::Action::Link) make_link(source, resolve_path(draft, path));
    if (action == Entry::Action::Copy) copy_tree(absolute_path(source), resolve_path(draft, path));
  }
  move_path(draft, folder);
  return number;
}

Strings changes_since(std::int64_t snapshot, const std::string& study_dir,
                      const std::string& work_dir) {
  Strings changed;
  for (const auto& [path, action] : Survey(study_dir, work_dir).run()) {
    const std::string source = resolve_path(work_dir, path);
    const std::string copy =
        resolve_path(resolve_path(study_dir, layout::snapshot(snapshot)), path);
    if (action == Entry::Action::MakeFolder) continue;
    const bool is_same = action == Entry::Action::Link
                             ? status_of(copy).value_or(FileStatus{}).target == source
                             : !is_folder(copy) && read_file(copy) == read_file(source);
    if (!is_same) changed.push_back(path);
  }
  return changed;
}

}  // namespace assay
