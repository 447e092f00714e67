#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <map>

#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/signals.hpp"
#include "common/os/spawn.hpp"
#include "driver/launchers/launcher.hpp"

namespace assay {
namespace {

class LocalLauncher : public Launcher {
 public:
  LocalLauncher(std::string study_dir, std::string study_id, const RecoverySpec& recovery)
      : study_dir_(std::move(study_dir)),
        study_id_(std::move(study_id)),
        patience_(recovery.driver_timeout) {}

  ProcessIdentity launch(const Executor& executor) override {
    // The one beside this program comes first, because it is of the same release.
    const std::string program = find_program("assay-executor", study_dir_,
                                             own_folder_ + ":" + environment_variable("PATH"));
    const Fd log = open_file(resolve_path(study_dir_, layout::executor_log(executor.name)),
                             O_WRONLY | O_CREAT | O_APPEND);
    const pid_t pid = spawn({.program = program,
                             .argv = {program, "--join", study_dir_, "--launched-as", executor.name,
                                      "--wait", fmt::format("{}ms", patience_.count())},
                             .fds = {-1, log.get(), log.get()},
                             .new_session = true,
                             .mark = Mark::of(study_id_, executor.id)});
    children_[pid] = executor.id;
    return identify(pid);
  }

  std::vector<Ended> collect() override {
    std::vector<Ended> ended;
    std::erase_if(children_, [&](const auto& child) {
      int status = 0;
      if (::waitpid(child.first, &status, WNOHANG) <= 0) return false;
      ended.push_back({child.second, describe_exit(status)});
      return true;
    });
    return ended;
  }

 private:
  std::string study_dir_;
  std::string study_id_;
  std::string own_folder_ = parent_of(own_program());
  Duration patience_;
  std::map<pid_t, ExecutorId> children_;
};

}  // namespace

std::unique_ptr<Launcher> make_local_launcher(std::string study_dir, std::string study_id,
                                              const RecoverySpec& recovery) {
  return std::make_unique<LocalLauncher>(std::move(study_dir), std::move(study_id), recovery);
}

}  // namespace assay
