#pragma once

#include <string>

#include "common/model/run_spec.hpp"
#include "common/os/files.hpp"

// The script files that a command names. What they import is not looked at.
namespace assay {

bool is_script_name(std::string_view word);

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
