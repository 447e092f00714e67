#include "common/os/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

// Boost 1.74 hides vfork behind a test for an old POSIX level. Copying the page tables would cost
// as much as the rest of a short trial.
#define BOOST_POSIX_HAS_VFORK 1
#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/posix.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/posix.hpp>
namespace process = boost::process;
#endif

#include "common/base/error.hpp"
#include "common/os/files.hpp"
#include "common/os/kernel.hpp"

namespace assay {
namespace {

std::vector<char*> pointers_to(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void close_from(int first) {
  if (::syscall(kernel::kCloseRange, first, ~0U, 0) == 0) return;
  // Our own descriptors close on exec anyway, so this loop is for those that libraries opened.
  constexpr int kLikelyHighest = 1024;
  for (int fd = first; fd < kLikelyHighest; ++fd) ::close(fd);
}

// Everything is prepared up front: between vfork and exec nothing may allocate or log.
class ChildSetup : public process::extend::handler {
 public:
  explicit ChildSetup(const SpawnOptions& options)
      : options_(options), argv_(pointers_to(options.argv)) {
    if (options.env) env_ = pointers_to(*options.env);
    for (const int fd : options.fds) {
      const Fd null = fd < 0 ? open_file("/dev/null", O_RDWR) : Fd();
      // The duplicates lie above every target, so that placing one cannot overwrite the source of
      // another.
      sources_.emplace_back(
          ::fcntl(fd < 0 ? null.get() : fd, F_DUPFD_CLOEXEC, static_cast<int>(options.fds.size())));
      if (!sources_.back()) throw_errno("start", options.program);
    }
  }

  template <class Executor>
  void on_setup(Executor& executor) {
    executor.exe = options_.program.c_str();
    executor.cmd_line = argv_.data();
    if (options_.env) executor.env = env_.data();
  }

  template <class Executor>
  void on_exec_setup(Executor& /*executor*/) const {
    constexpr int kCannotStart = 126;
    int target = 0;
    for (const Fd& source : sources_) ::dup2(source.get(), target++);
    close_from(target);
    restore_descriptor_limit();
    options_.new_session ? ::setsid() : ::setpgid(0, 0);
    if (options_.dies_with_parent) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (options_.dies_with_parent && ::getppid() != parent_) ::_exit(kCannotStart);
    if (options_.tag) take_tag(*options_.tag);
    if (!options_.work_dir.empty() && ::chdir(options_.work_dir.c_str()) != 0) {
      write_all(STDERR_FILENO, "cannot enter the working directory\n");
      ::_exit(kCannotStart);
    }
    for (const int number : {SIGPIPE, SIGXFSZ, SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
      std::signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
  }

 private:
  const SpawnOptions& options_;
  std::vector<char*> argv_;
  std::vector<char*> env_;
  std::vector<Fd> sources_;
  pid_t parent_ = ::getpid();
};

bool is_runnable(const std::string& path) {
  return ::access(path.c_str(), X_OK) == 0 && !is_folder(path);
}

}  // namespace

pid_t spawn(const SpawnOptions& options) {
  std::error_code failure;
  ChildSetup setup(options);
  process::child child(setup, process::posix::use_vfork, failure);
  if (failure) {
    const bool bad_start = failure.value() == ENOEXEC || failure.value() == ENOENT;
    throw Error(
        fmt::format("cannot start {}: {}{}", options.program, describe_errno(failure.value()),
                    bad_start ? ". If it is a script, check its #! line and line endings" : ""));
  }
  child.detach();  // Boost's own waiting and killing would reach only this one process.
  return child.id();
}

std::string find_program(const std::string& name, const std::string& work_dir,
                         std::string_view search_path) {
  std::string local = resolve_path(work_dir, name);
  if (contains(name, "/")) {
    if (is_runnable(local)) return local;
    if (!exists(local))
      throw Error(fmt::format("the program '{}' was not found in {}", name, work_dir));
    throw Error(
        fmt::format("'{0}' is not executable. Run `chmod +x {0}`, or name its interpreter", name));
  }
  for (const std::string_view folder : split(search_path, ':')) {
    std::string path = resolve_path(resolve_path(work_dir, std::string(folder)), name);
    if (is_runnable(path)) return path;
  }
  std::string fix = "Install it, activate its environment, or give its full path";
  if (contains(name, "=")) fix = "No shell runs the command: put variables under `env`";
  if (name == "python") fix = "Try python3, or activate your environment";
  if (!name.empty() && exists(local))
    fix = fmt::format("Write ./{}, or name its interpreter", name);
  throw Error(fmt::format("the program '{}' was not found on PATH. {}", printable(name), fix));
}

std::string own_program() {
  // The link leads nowhere once Assay is installed again, which may happen during a long study.
  static const std::string path = absolute_path("/proc/self/exe");
  return path;
}

std::string installed_path(const std::string& path) {
  return resolve_path(parent_of(parent_of(own_program())), path);
}

std::string python_path_with(const std::string& folder) {
  const std::string inherited = environment_variable("PYTHONPATH");
  return inherited + (inherited.empty() ? "" : ":") + installed_path(folder);
}

Strings own_environment() {
  Strings variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

Strings own_environment_with(const std::map<std::string, std::string, std::less<>>& changes) {
  Strings variables = own_environment();
  std::erase_if(variables, [&](const std::string& variable) {
    return changes.contains(variable.substr(0, variable.find('=')));
  });
  for (const auto& [name, value] : changes) variables.emplace_back(name).append("=").append(value);
  return variables;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

}  // namespace assay
