#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "common/os/fd.hpp"

namespace assay {

// Turns signals into a readable descriptor. Create it before any thread, so that they all inherit
// the mask. It also makes writes to a closed pipe or beyond a size limit fail rather than kill.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers);

  int fd() const { return fd_.get(); }
  // If `is_from_root` is given, it is set to whether a process of root's sent that signal.
  std::optional<int> next(bool* is_from_root = nullptr) const;

 private:
  Fd fd_;
};

// "exit status 3", "killed by signal 9 (Killed)".
std::string describe_exit(int wait_status);

}  // namespace assay
