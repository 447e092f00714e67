#include "common/folders/scripts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/base/random.hpp"
#include "common/os/files.hpp"

namespace assay {

bool is_script_name(std::string_view word) {
  constexpr std::array kEndings{".py", ".sh", ".R", ".jl", ".js"};
  return !word.starts_with('-') && word.find_first_of(" ={") == std::string_view::npos &&
         std::ranges::any_of(kEndings, [&](const char* ending) { return word.ends_with(ending); });
}

std::string fingerprint_scripts(const Strings& words, const std::string& work_dir) {
  constexpr std::size_t kMostBytes = 1 << 20;
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::string name = words[index];
    if (index > 0 && words[index - 1] == "-m") {
      std::ranges::replace(name, '.', '/');
      name += ".py";
    }
    const bool is_own_program = index == 0 && name.starts_with("./");
    if (is_own_program || is_script_name(name))
      text += read_tail(resolve_path(work_dir, name), kMostBytes);
  }
  return text.empty() ? "" : fmt::format("{:08x}", stable_hash(text) >> 32);
}

}  // namespace assay
