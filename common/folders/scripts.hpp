#pragma once

#include <string>

#include "common/base/text.hpp"
#include "common/os/files.hpp"

// The script files that a command names. What they import is not looked at.
namespace assay {

bool is_script_name(std::string_view word);

// Reads the scripts again only when they have been touched.
class ScriptWatch {
 public:
  // Changes when one of them is edited. Empty if the command names none.
  const std::string& fingerprint(const Strings& words, const std::string& work_dir);

 private:
  std::vector<std::pair<std::string, std::optional<FileStatus>>> files_;
  std::string fingerprint_;
};

}  // namespace assay
