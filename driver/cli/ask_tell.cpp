#include "driver/runtime/ask_tell.hpp"

#include <functional>

#include <algorithm>
#include "common/base/error.hpp"
#include "common/base/random.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "driver/cli/console.hpp"
#include "driver/cli/locate.hpp"
#include "driver/cli/run.hpp"
#include "driver/config/readers.hpp"
#include "driver/report/copies.hpp"
#include "optimizers/registry.hpp"

namespace assay::cli {
namespace {

// `record` makes what has changed durable before it is answered.
void converse(StudyMachine& machine, const std::function<void(const Batch&)>& record) {
  std::string line;
  const auto answer = [&] {
    std::string_view text = line;
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    if (!trim(text).empty() || line.size() > kLongestRequestBytes) {
      const Map reply = answer_request(machine, text);
      record(machine.take_records());
      print(to_json(reply) + "\n");
    }
    line.clear();
  };
  read_blocks(STDIN_FILENO, [&](std::string_view block) {
    for (std::size_t end = 0; end != std::string_view::npos; block.remove_prefix(end + 1)) {
      end = block.find('\n');
      if (line.size() <= kLongestRequestBytes) line += block.substr(0, end);
      if (end != std::string_view::npos) answer();
    }
  });
  answer();
}

}  // namespace

int ask_tell_command(const Arguments& arguments) {
  LoadedStudy loaded = load_study(arguments, false);
  StudySpec& spec = loaded.definition.spec;
  if (std::ranges::count(spec.objectives, kSecondsMetric, &Objective::metric) > 0) {
    loaded.definition.document.find("objective")
        ->fail(
            "ask-tell runs nothing that it could time. Give the objective another name than "
            "`seconds`");
  }
  if (spec.repeats.count > 1 || spec.retest) {
    loaded.definition.document.find(spec.retest ? "retest" : "repeats")
        ->fail(
            "ask-tell takes one value for each trial. Remove this, and tell it the mean of your "
            "own runs");
  }
  // The caller runs the trials, and as many at a time as it likes unless the study says.
  if (config::optional_key(loaded.definition.document, "parallel") == nullptr)
    spec.parallel.reset();
  spec.launcher = {.kind = LauncherKind::Manual};
  spec.snapshot = spec.stopping.by_budget = false;

  if (arguments.dir.empty() && !exists(resolve_path(arguments.study, layout::kStore))) {
    const std::int64_t seed = spec.seed.value_or(Random(entropy()).integer(1, INT32_MAX));
    StudyMachine machine(spec, {}, {make_sampler(spec, seed), make_stopper(spec)},
                         {{.seed = seed}});
    converse(machine, [](const Batch&) {});
    return kExitDone;
  }

  OpenOptions options = open_options(arguments);
  options.has_loop = false;
  OwnedStudy study(loaded.dir, std::move(loaded.definition), options);
  StudyMachine machine = study.resume();
  if (!machine.state().members.empty())
    throw Error(
        "the study has executors from a driver that died. Finish it with `assay run` first");
  const auto record = [&](const Batch& batch) {
    if (batch.changes) study.commit(*batch.changes);
  };
  converse(machine, record);
  machine.on_end_of_lending();
  record(machine.take_batch());
  export_study(study.view());
  return kExitDone;
}

}  // namespace assay::cli
