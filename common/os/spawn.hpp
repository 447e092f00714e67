#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "common/os/processes.hpp"

namespace assay {

struct SpawnOptions {
  std::string program;  // A path.
  Strings argv;
  std::optional<Strings> env;  // NAME=value. Absent to inherit.
  std::string work_dir;        // Empty to inherit.
  // The child's descriptors, from 0: -1 gives /dev/null. It inherits no others.
  std::vector<int> fds{-1, -1, -1};
  bool new_session = false;       // Otherwise it leads a new process group.
  bool dies_with_parent = false;  // By SIGKILL, when the calling thread ends.
  std::optional<ProcessTag> tag;
};

// Starts a child with default signal handling. The caller reaps it. Throws Error.
pid_t spawn(const SpawnOptions& options);

// The file that a shell in `work_dir` would run for `name`. Throws Error with the cause and a fix.
std::string find_program(const std::string& name, const std::string& work_dir,
                         std::string_view search_path);

std::string own_program();
std::string installed_path(const std::string& path);  // From the folder that holds its bin/.
Strings own_environment();                            // NAME=value.
Strings own_environment_with(const std::map<std::string, std::string, std::less<>>& changes);
std::string environment_variable(const char* name);  // Empty if it is not set.

}  // namespace assay
