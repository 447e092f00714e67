#include "driver/launchers/tools.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "common/base/error.hpp"
#include "common/os/spawn.hpp"

namespace assay {

std::string last_words(std::string_view text, std::size_t most_lines) {
  Strings lines;
  for (const std::string_view line : split(text, '\n')) {
    const bool is_stack_frame = line.starts_with("\tat ") || line.starts_with("\t... ");
    if (trim(line).empty() || is_stack_frame) continue;
    if (lines.size() == most_lines) lines.erase(lines.begin());
    lines.push_back(printable(trim(line), 400));
  }
  return join(lines, "; ");
}

ProgramResult run_tool(const Strings& argv, const ProgramOptions& options) {
  ProgramResult result = run_program(argv, options);
  if (result.succeeded) return result;
  const std::string words = last_words(trim(result.err).empty() ? result.out : result.err);
  throw Error(fmt::format("{} failed ({}){}", argv.front(), result.ending,
                          words.empty() ? "" : ": " + words));
}

std::string login_name() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : environment_variable("USER");
}

std::vector<Strings> rows_of(std::string_view text, char separator, std::size_t count) {
  std::vector<Strings> rows;
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, separator);
    if (fields.size() != count) continue;
    rows.emplace_back();
    for (const std::string_view field : fields) rows.back().emplace_back(trim(field));
  }
  return rows;
}

}  // namespace assay
