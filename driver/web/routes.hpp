#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "driver/study/driver_client.hpp"

namespace assay::web {

struct Call {
  std::string method;
  std::string path;  // After /api/.
  TextMap query;
};

struct Answer {
  int status = 200;
  Value body;
};

// The JSON behind the live page. Any thread may call it.
class Routes {
 public:
  explicit Routes(std::string study_dir);

  Answer answer(const Call& call);

 private:
  Answer read(const Call& call);
  Answer steer(Verb verb, TrialId trial);

  std::string dir_;
  std::mutex mutex_;
  std::optional<StudyReader> copy_;
  Clock::time_point copy_expires_;
};

}  // namespace assay::web
