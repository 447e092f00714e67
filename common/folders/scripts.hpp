#pragma once

#include <string>

#include "common/model/run_spec.hpp"
#include "common/os/files.hpp"

// The script files that a command names. What they import is not looked at.
namespace assay {

bool is_script_name(std::string_view word);

// Whether words[index] is the command's program or a script, given as a path from `folder`.
bool is_own_script(const Strings& words, std::size_t index, const std::string& folder);

// The same command, for a run in another folder than `folder`.
Strings with_absolute_scripts(Strings words, const std::string& folder);

// Reads the scripts again only when they have been touched.
class ScriptWatch {
 public:
  // Changes when one of them is edited, or the config, or a data set's size. Empty without any.
  std::string fingerprint(const CommandSpec& command);

 private:
  const std::string& of_scripts(const Strings& words, const std::string& work_dir);
  std::vector<std::pair<std::string, std::optional<FileStatus>>> files_;
  std::string fingerprint_;
};

}  // namespace assay
