#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <array>

#include "common/command/words.hpp"
#include "common/os/files.hpp"
#include "driver/cli/console.hpp"
#include "driver/cli/run.hpp"

namespace assay::cli {
namespace {

void announce(const Arguments& arguments, const OwnedStudy& study) {
  if (arguments.json)
    return print_json(Map{{"name", study.spec().name}, {"dir", study.dir()}, {"pid", ::getpid()}});
  print(fmt::format(
      "{1} runs in the background, as pid {2}.\n`assay status {0}` shows how it goes, and "
      "`assay stop {0}` interrupts it.\n",
      shell_quote(shown_path(study.dir())), printable(study.spec().name), ::getpid()));
}

void leave_terminal() {
  const Fd null = open_file("/dev/null", O_RDWR);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null.get(), fd);
}

}  // namespace

// The driver keeps the terminal until it listens, so that whatever stops it from starting is seen.
int submit_command(const Arguments& arguments) {
  Fd started;
  Fd starting;
  open_pipe(started, starting);
  const pid_t driver = ::fork();  // There are no threads yet.
  if (driver < 0) throw_errno("start the driver");
  if (driver == 0) {
    ::setsid();
    return run_study(arguments, [&](const OwnedStudy& study) {
      announce(arguments, study);
      leave_terminal();
      write_all(starting.get(), "!");
    });
  }
  starting = Fd();
  if (std::array<char, 1> word{}; read_exactly(started.get(), word)) return kExitDone;
  int status = 0;
  ::waitpid(driver, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : kExitFailed;
}

}  // namespace assay::cli
