#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/duration.hpp"
#include "common/base/text.hpp"
#include "common/space/value.hpp"

namespace assay {

// These launchers start executors on this host, or leave that to the user. Every other name is that
// of a scheduler.
inline constexpr const char* kLocalLauncher = "local";
inline constexpr const char* kManualLauncher = "manual";

inline bool is_cluster(const std::string& launcher) {
  return launcher != kLocalLauncher && launcher != kManualLauncher;
}

// What a scheduler is asked for, besides resources.
struct JobSpec {
  std::string queue;  // Slurm's partition.
  std::string account;
  std::optional<Duration> time;
  Strings extra;
  std::string wrapper;  // A template of the user's own.

  bool operator==(const JobSpec&) const = default;
};

// Everything that decides what one executor's job looks like.
struct LauncherSpec {
  std::string kind = kLocalLauncher;
  std::int64_t slots = 1;  // Of each executor. 0 for as many as fit on its host.
  JobSpec job;
  JobSpec driver_job;
  Strings setup;
  Duration notice{};   // How long before the time limit trials get TERM.
  bool shared = true;  // Nodes see the study's folder. Otherwise files travel.
  std::string
      scratch;    // Where travelling files wait: on Slurm's nodes, or in Hadoop's file system.
  Strings files;  // Travel however large they are.
  Map options;    // These are particular to its scheduler.

  bool operator==(const LauncherSpec&) const = default;
};

}  // namespace assay
