#include "driver/recovery/ownership.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <memory>

#include <utility>
#include "common/base/random.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/space/json.hpp"
#include "driver/launchers/scheduler.hpp"

namespace assay {
namespace {

std::string claim_of_this_process(const std::string& study_dir) {
  const ProcessIdentity self = identify(::getpid());
  JobIdentity job;
  std::string scheduler;
  for (const SchedulerEntry& entry : scheduler_entries()) {
    if (const auto own = entry.own_job != nullptr ? entry.own_job() : std::nullopt) {
      job = *own;
      scheduler = entry.name;
    }
  }
  return to_pretty_json(Map{{"host", self.host},
                            {"boot", self.boot},
                            {"pid_space", self.pid_space},
                            {"pid", self.pid},
                            {"start_ticks", self.start_ticks},
                            {"scheduler", scheduler},
                            {"cluster", job.cluster},
                            {"job", job.id},
                            {"networked", is_network_folder(study_dir)},
                            {"folder", folder_identity(study_dir)}});
}

// Checks whether the owner's job has ended, which also proves the owner dead. Commands call this
// often, so the scheduler's answer is cached.
bool has_ended_with_job(const Value& claim) {
  constexpr Duration kPause(3000);
  thread_local std::string last_job;
  thread_local Clock::time_point next_question;
  thread_local bool has_ended = false;
  const JobIdentity job{to_text(claim["cluster"]), to_text(claim["job"])};
  if (std::exchange(last_job, job.id) == job.id && Clock::now() < next_question) return has_ended;
  has_ended = false;
  for (const SchedulerEntry& entry : scheduler_entries()) {
    if (entry.has_ended != nullptr && claim["scheduler"] == entry.name)
      failure_of([&] { has_ended = has_ended || entry.has_ended(job); });
  }
  next_question = Clock::now() + kPause;
  return has_ended;
}

// A claim is written before it is put in place, so only a crash of its host leaves one unreadable.
std::optional<Owner> read_claim(const std::string& study_dir, const std::string& path) {
  const Value claim = parse_json(read_file(path, 4096).value_or("")).value_or(Value());
  const auto* pid = claim["pid"].as<std::int64_t>();
  const auto* start = claim["start_ticks"].as<std::int64_t>();
  if (pid == nullptr || start == nullptr || !is_same_folder(study_dir, to_text(claim["folder"])))
    return std::nullopt;
  const ProcessIdentity process{to_text(claim["host"]), to_text(claim["boot"]),
                                to_text(claim["pid_space"]), *pid, *start};
  const Liveness liveness = liveness_of(process);
  if (liveness == Liveness::Unknown && has_ended_with_job(claim)) return std::nullopt;
  return liveness == Liveness::Dead
             ? std::nullopt
             : std::optional(
                   Owner{process, liveness, claim["networked"] == true, to_text(claim["job"])});
}

[[noreturn]] void refuse(const std::string& study_dir, const Owner& owner) {
  const std::string study = shown_path(study_dir);
  if (owner.liveness == Liveness::Alive) {
    throw StudyIsOwned(
        fmt::format("{0} is already being run by another driver, {1}. Watch it with "
                    "`assay status {0}`, or end it with `assay stop {0}`",
                    study, owner.describe()));
  }
  throw StudyIsOwned(
      fmt::format("{} is owned by another driver, {}, which cannot be checked from this host. "
                  "If you are sure that it is dead, add --take-over",
                  study, owner.describe()));
}

}  // namespace

std::string Owner::describe() const {
  return fmt::format("pid {} on {}{}", process.pid, process.host,
                     job.empty() ? "" : ", in job " + job);
}

std::optional<Owner> find_owner(const std::string& study_dir) {
  const std::string claims = resolve_path(study_dir, layout::kOwner);
  for (const std::string& name : list_folder(claims)) {
    if (auto owner = read_claim(study_dir, resolve_path(claims, name))) return owner;
  }
  return std::nullopt;
}

Ownership::Ownership(const std::string& study_dir, bool take_over) {
  constexpr int kMostRounds = 100;  // Each round is lost only to a rival that came and went.
  const std::string claims = resolve_path(study_dir, layout::kOwner);
  const std::string name = random_token();
  const std::string draft = claims + "." + name;
  const std::shared_ptr<void> remove_draft(nullptr, [&](void*) { remove_tree(draft); });
  folder_ = open_file(study_dir, O_RDONLY | O_DIRECTORY);
  make_folder(draft);
  replace_file(resolve_path(draft, name), claim_of_this_process(study_dir));

  for (int round = 0; ::rename(draft.c_str(), claims.c_str()) != 0; ++round) {
    // File systems differ in the error that they give for a folder that is in the way.
    const int cause = errno;
    if (round == kMostRounds ||
        (cause != ENOTEMPTY && cause != EEXIST && round > 0 && !exists(claims))) {
      errno = cause;
      throw_errno("claim", claims);
    }
    for (const std::string& rival : list_folder(claims)) {
      const auto owner = read_claim(study_dir, resolve_path(claims, rival));
      if (owner && (owner->liveness == Liveness::Alive || !take_over)) refuse(study_dir, *owner);
      // The name is unique, so this never removes a successor's claim.
      remove_tree(resolve_path(claims, rival));
    }
    // Some file systems cannot rename onto an empty folder. This fails if a rival is in it.
    ::rmdir(claims.c_str());
  }
  claim_name_ = resolve_path(layout::kOwner, name);
  claim_path_ = resolve_path(study_dir, claim_name_);
}

Ownership::~Ownership() {
  ::unlinkat(folder_.get(), claim_name_.c_str(), 0);
  // This fails if a successor's claim is in it.
  ::unlinkat(folder_.get(), layout::kOwner, AT_REMOVEDIR);
}

bool Ownership::is_held() const { return exists(claim_path_); }

bool shares_locks(const std::string& study_dir, const std::optional<Owner>& owner) {
  return !is_network_folder(study_dir) && !(owner && owner->is_networked);
}

}  // namespace assay
