#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "executor/runners/guardian.hpp"
#include "executor/runners/guardian_protocol.hpp"
#include "executor/runtime/executor_loop.hpp"

namespace assay::executor {
namespace {

// An executor is often started together with a new study's driver, a moment too early.
Keys await_keys(const std::string& folder) {
  constexpr Duration kLongestWait(2000);
  constexpr Duration kPause(50);
  const auto until = Clock::now() + kLongestWait;
  do {
    if (auto keys = read_keys(folder)) return *keys;
    wait_readable({}, Clock::now() + kPause);
  } while (Clock::now() < until && (is_folder(folder) || !exists(folder)));
  throw UsageError(
      fmt::format("{} is not a study's folder with a usable `{}` file. Start the study "
                  "with `assay run`, then join runs/<name>",
                  folder, layout::kKeys));
}

int join(const std::string& folder, const Settings& settings) {
  const Keys keys = await_keys(folder);
  // As the working directory, the folder is still found if it is renamed.
  if (::chdir(folder.c_str()) != 0) throw_errno("enter", folder);
  const Signals signals{SIGTERM, SIGINT, SIGHUP, SIGCHLD};
  while (true) {
    const Exit exit = serve(settings, keys, signals);
    if (!exit.may_rejoin || !settings.name.empty()) return exit.orphaned ? kExitFailed : kExitDone;
  }
}

int run(int argc, char** argv) {
  CLI::App app("Runs trials for an Assay study until the study ends.", "assay-executor");
  std::string folder;
  std::string wait = "10m";
  Settings settings;
  app.add_option("--join", folder, "The study's folder, runs/<name>")->type_name("DIR")->required();
  app.add_option("--slots", settings.slots, "Trials to run at a time (default 1)")
      ->check(CLI::Range(std::int64_t{1}, kMostSlots));
  app.add_option("--wait", wait, "How long to wait for a driver at first (default 10m)")
      ->type_name("TIME");
  app.add_option("--launched-as", settings.name)->group("");
  app.set_version_flag("--version", "assay-executor " ASSAY_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& failure) {
    return app.exit(failure) == 0 ? kExitDone : kExitUsage;
  }
  const auto patience = parse_duration(wait);
  if (!patience)
    throw UsageError(fmt::format("--wait {} is not a duration. Write 90s or 2h", wait));
  settings.patience = *patience;
  settings.talks = settings.name.empty();
  return join(folder, settings);
}

}  // namespace
}  // namespace assay::executor

int main(int argc, char** argv) {
  using namespace assay::executor;  // NOLINT(google-build-using-namespace)
  return assay::report_failures("assay-executor", [&] {
    return argc == 2 && std::string_view(argv[1]) == kGuardianFlag ? run_guardian()
                                                                   : run(argc, argv);
  });
}
