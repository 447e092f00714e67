#pragma once

#include <cstdint>
#include <string>

#include "common/folders/survey.hpp"
#include "common/model/run_spec.hpp"

// A snapshot is a frozen copy of a study's project. Snapshots are numbered from 1. No run works in
// a snapshot: each gets a view of it. Failures throw Error.
namespace assay {

// What is known of a snapshot beyond its files. The manifest is stored beside the snapshot's folder
// as `<n>.json`. It is empty for a snapshot made by Assay 0.3, and in a job's bundle.
struct Manifest {
  std::string project;
  TextMap stamps;      // Maps each file to a stamp that changes when the file does.
  Strings code;        // Results may depend on these files.
  std::string digest;  // A hash of the paths and stamps of the files in `code`.
  // The project's path below the top of a view. It is empty unless the code reaches above the
  // project.
  std::string place;
  // Maps paths from the top of a view to the absolute paths of what lies beside and above the
  // project. The entries that the code reaches are frozen with the project, and the rest are links.
  TextMap above;
  std::string subfolder;  // See CommandSpec.
  // Shared paths that the code names, and so may write to. Each is absolute, or relative to the top
  // of a view.
  Strings watched;
  // Models that a run could overwrite, and that there is no room to copy. Each path is relative to
  // the project, or absolute if no view can leave the model out.
  Strings unguarded;
  Strings backed_up;  // The absolute paths of shared models of which the snapshot keeps a backup.
  // The entries of the study's `links` that do not exist yet and look like folders.
  Strings link_folders;
};

Manifest describe_project(const Project& project);
Manifest read_manifest(const std::string& snapshot);

// Returns the location of the snapshot's copy of `path`, which is relative to the project and may
// start with `../`.
std::string frozen_path(const std::string& snapshot, const std::string& place,
                        const std::string& path);

std::int64_t latest_snapshot(const std::string& study_dir);  // Returns 0 if there is none.

// Takes a new snapshot, which appears whole or not at all, and returns its number.
std::int64_t take_snapshot(const Project& project);

// Restores the snapshot's large files that a run has overwritten through a link, if the project
// still has the originals.
void mend_snapshot(const std::string& snapshot);

// Returns all files that differ between the two manifests.
Strings differences(const Manifest& one, const Manifest& other);

// Returns the differing files on which the results of either snapshot depend. Files that the
// study's first trials wrote are left out, since running the script by hand writes them too.
Strings edits_between(const Manifest& one, const Manifest& other, const std::string& study_dir);

// Checks whether the files on which the snapshot's results depend are unchanged in the project.
bool has_same_code(const Manifest& manifest, const std::string& project,
                   const std::string& study_dir);

}  // namespace assay
