#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "common/base/duration.hpp"
#include "common/base/text.hpp"

namespace assay {

// Who starts an executor. `Manual` is the user, and `Srun` a step of the driver's own allocation.
enum class LauncherKind { Local, Manual, Slurm, Srun, Yarn };
constexpr auto names_of(LauncherKind) {
  return std::array{"local", "manual", "slurm", "srun", "yarn"};
}

constexpr bool is_cluster(LauncherKind kind) { return kind >= LauncherKind::Slurm; }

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
  LauncherKind kind = LauncherKind::Local;
  std::int64_t slots = 1;  // Of each executor. 0 for as many as fit on its host.
  JobSpec job;
  JobSpec driver_job;
  Strings setup;
  Duration notice{};   // How long before the time limit trials get TERM.
  bool shared = true;  // Nodes see the study's folder. Otherwise files travel.
  std::string
      scratch;    // Where travelling files wait: on Slurm's nodes, or in Hadoop's file system.
  Strings files;  // Travel however large they are.

  // YARN's.
  std::int64_t memory_bytes = 0;
  std::int64_t vcores = 0;
  std::string jar;
  std::string user;

  bool operator==(const LauncherSpec&) const = default;
};

}  // namespace assay
