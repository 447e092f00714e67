#pragma once

#include <optional>
#include <string>

#include "common/base/error.hpp"
#include "common/os/processes.hpp"

namespace assay {

struct Owner {
  ProcessIdentity process;
  Liveness liveness = Liveness::Unknown;  // This is never Dead.
  // The owner takes no locks on the store, so readers on any host must ask it for a copy.
  bool is_networked = false;
  std::string job;  // The id of the cluster job that the owner runs in, if any.

  std::string describe() const;  // Returns text such as "pid 123 on node7, in job 45".
};

// Returns nullopt if nobody owns the study, if its owner is proven dead, or if the claim was copied
// along with the folder.
std::optional<Owner> find_owner(const std::string& study_dir);

class StudyIsOwned : public Error {
 public:
  using Error::Error;
};

// The sole right to write a study. It passes to another process on proof of death or on the user's
// word, never on a timeout, since a frozen driver may wake in the middle of a commit.
//
// It needs no file locks. The claim is the one file in owner/, and a folder can be renamed onto
// another only while that is empty, which holds on network file systems too.
class Ownership {
 public:
  // `take_over` is the user's word that an owner on another host is dead. Throws StudyIsOwned.
  Ownership(const std::string& study_dir, bool take_over);
  Ownership(const Ownership&) = delete;
  Ownership& operator=(const Ownership&) = delete;
  ~Ownership();

  // Returns false if the study was taken over, or its folder has been moved or removed.
  bool is_held() const;

 private:
  std::string claim_path_;
  Fd folder_;  // This lets the claim be given up even if the folder has moved.
  std::string claim_name_;
};

// Checks whether both this host and the owner's host, if there is an owner, lock the store.
bool shares_locks(const std::string& study_dir, const std::optional<Owner>& owner);

}  // namespace assay
