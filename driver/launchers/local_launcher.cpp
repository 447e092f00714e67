#include <fcntl.h>
#include <sys/wait.h>

#include <map>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/signals.hpp"
#include "common/os/spawn.hpp"
#include "driver/launchers/launcher.hpp"
#include "driver/launchers/wrapper.hpp"

namespace assay {
namespace {

class LocalLauncher : public Launcher {
 public:
  LocalLauncher(const Site& site, Listener listener)
      : site_(site), listener_(std::move(listener)) {}

  void launch(const Executor& executor, const Strings& /*avoided_nodes*/) override {
    Executor seen = executor;
    const auto failure = failure_of([&] { seen.process = start(executor); });
    failure ? listener_.on_exited(executor.id, *failure) : listener_.on_sighted({seen});
  }

  void poll() override {
    std::erase_if(children_, [&](const auto& child) {
      int status = 0;
      if (::waitpid(child.first, &status, WNOHANG) <= 0) return false;
      listener_.on_exited(child.second, describe_exit(status));
      return true;
    });
  }

 private:
  ProcessIdentity start(const Executor& executor) {
    const std::string program = executor_program();
    const Fd log = open_file(resolve_path(site_.study_dir, layout::executor_log(executor.name)),
                             O_WRONLY | O_CREAT | O_APPEND);
    const pid_t pid = spawn(
        {.program = program,
         .argv = Strings{program, "--join", site_.study_dir} + executor_options(site_, executor),
         .fds = {-1, log.get(), log.get()},
         .new_session = true,
         .tag = ProcessTag::of(site_.study_id, executor.id)});
    children_[pid] = executor.id;
    return identify(pid);
  }

  const Site& site_;
  Listener listener_;
  std::map<pid_t, ExecutorId> children_;
};

}  // namespace

std::unique_ptr<Launcher> make_local_launcher(const Site& site, Launcher::Listener listener) {
  return std::make_unique<LocalLauncher>(site, std::move(listener));
}

}  // namespace assay
