#pragma once

#include <atomic>
#include <string>

#include "driver/launchers/site.hpp"

namespace assay {

inline constexpr Duration kTimeToCarry = std::chrono::minutes(15);

// What a job needs where the study's folder cannot be seen, as one tar file: the executor and its
// libraries, the keys, the driver's address, the snapshot of the code, and the study's `files`.
class JobBundle {
 public:
  JobBundle(const Site& site, const std::atomic<bool>& cancelled)
      : site_(site), cancelled_(cancelled) {}

  std::string path() const;
  // Returns path(). The first call blocks, and throws Error.
  std::string pack();
  void discard();

 private:
  const Site& site_;
  const std::atomic<bool>& cancelled_;
  bool is_packed_ = false;
};

// What the snapshot only links to, and `files` does not name.
Strings left_behind(const Site& site);

}  // namespace assay
