// The commands that serve editors and shells.
#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/os/files.hpp"
#include "common/os/spawn.hpp"
#include "driver/cli/commands.hpp"
#include "driver/config/keys.hpp"

namespace assay::cli {
namespace {

int print_installed(const std::string& path) {
  const auto text = read_file(installed_path(path));
  if (!text) throw Error(fmt::format("{} is missing. Install Assay again", installed_path(path)));
  print(*text);
  return kExitDone;
}

}  // namespace

int schema_command(const Arguments& /*arguments*/) {
  print_json(config::study_schema());
  return kExitDone;
}

int completion_command(const Arguments& arguments) {
  return print_installed(arguments.shell == "bash"  ? "share/bash-completion/completions/assay"
                         : arguments.shell == "zsh" ? "share/zsh/site-functions/_assay"
                                                    : "share/fish/vendor_completions.d/assay.fish");
}

}  // namespace assay::cli
