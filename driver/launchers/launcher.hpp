#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/model/records.hpp"
#include "common/model/study_spec.hpp"

namespace assay {

// Starts executors, never trials. Each has been committed to the store before it is started.
class Launcher {
 public:
  struct Ended {
    ExecutorId executor = 0;
    std::string how;
  };

  virtual ~Launcher() = default;

  virtual ProcessIdentity launch(const Executor& executor) = 0;  // Throws Error.

  // Those that have ended since the last call. The driver asks after each SIGCHLD.
  virtual std::vector<Ended> collect() = 0;
};

// Starts them on this host, each in a session of its own, so that they outlive the driver.
std::unique_ptr<Launcher> make_local_launcher(std::string study_dir, std::string study_id,
                                              const RecoverySpec& recovery);

}  // namespace assay
