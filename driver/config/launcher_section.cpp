#include <fmt/format.h>

#include <algorithm>

#include "common/command/words.hpp"
#include "common/os/files.hpp"
#include "driver/config/keys.hpp"
#include "driver/config/sections.hpp"
#include "driver/launchers/scheduler.hpp"

namespace assay::config {
namespace {

constexpr Duration kUsualNotice = std::chrono::minutes(2);

Strings read_extra(const Node& node, const Strings& reserved) {
  Strings words;
  for (const Node& item : read_items(node)) {
    // An item of a list may be `--qos high` as well as `--qos=high`.
    const std::string text = read_text(item);
    const bool is_one_word = node.is(Node::Kind::Sequence) &&
                             (!text.starts_with('-') || text.find('=') < text.find(' '));
    for (const std::string& word :
         is_one_word ? Strings{text} : at_place_of(item, [&] { return split_words(text); })) {
      // A flag of one letter may have its value attached.
      for (const std::string& option : {word.substr(0, word.find('=')), word.substr(0, 2)}) {
        if (!is_listed(option, reserved)) continue;
        item.fail(
            fmt::format("Assay finds its jobs by name, and starts one for each executor, so {} "
                        "cannot be used. Remove it",
                        option));
      }
      words.push_back(word);
    }
  }
  return words;
}

void read_job(const Section& block, const StudySpec& spec, JobSpec& job) {
  const SchedulerEntry& scheduler = scheduler_for(spec.launcher.kind);
  for (const char* key : {"partition", "queue"}) {
    if (const Node* queue = block[key]) job.queue = join(read_texts(*queue), ",");
  }
  block.read("account", job.account);
  if (const Node* time = block["time"]) {
    // To some schedulers a bare number is minutes, and elsewhere in a study it is seconds.
    if (parse_float(time->text))
      refuse_type(*time, "a duration with its unit, such as 30m, 4h or 1-12:00:00");
    job.time = read_duration(*time, scheduler.shortest_time);
  }
  if (const Node* extra = block["extra"]) job.extra = read_extra(*extra, scheduler.reserved_flags);
  if (const Node* wrapper = block["template"])
    job.wrapper = resolve_path(spec.command.work_dir, read_text(*wrapper));
}

void read_staging(const Section& block, LauncherSpec& launcher) {
  launcher.shared = scheduler_for(launcher.kind).shares_files;
  block.read("shared", launcher.shared);
  launcher.scratch = "/tmp";
  if (const Node* scratch = block["scratch"]) {
    launcher.scratch = read_text(*scratch);
    // A scheduler may put it on a shell's command line unquoted.
    if (!launcher.scratch.starts_with('/') || shell_quote(launcher.scratch) != launcher.scratch) {
      refuse_type(*scratch, "an absolute path without spaces or quotes");
    }
  }
  if (const Node* files = block["files"]) {
    if (launcher.shared)
      files->fail("files travel only with `shared: false`. Add that, or remove `files`");
    check_count(*files, kMostListed);
    for (const Node& item : read_items(*files)) {
      const std::string path = relative_path(resolve_path("/base", read_text(item)), "/base");
      if (contains("/" + path + "/", "/../") || contains("/" + path + "/", "/./"))
        refuse_type(item, "a path below the study file's folder");
      launcher.files.push_back(path.substr(0, path.find_last_not_of('/') + 1));
    }
  }
}

void read_cluster(const Node& node, StudySpec& spec) {
  LauncherSpec& launcher = spec.launcher;
  for (const SchedulerEntry& mode : scheduler_entries()) {
    const Node* flag = mode.mode_of == launcher.kind ? optional_key(node, mode.name) : nullptr;
    if (flag != nullptr && read_flag(*flag)) launcher.kind = mode.name;
  }
  const Map keys = keys_of_scheduler(launcher.kind);
  const Section block(node, keys);
  block.read("slots", launcher.slots);
  block.read("executors", spec.executors);
  if (spec.executors && *spec.executors * launcher.slots < spec.resources.ranks) {
    block["executors"]->fail(
        fmt::format("one run's {} ranks can never fit in {}. Raise `executors` or `slots`",
                    spec.resources.ranks, count_of(*spec.executors * launcher.slots, "slot")));
  }
  block.read("setup", launcher.setup);
  read_job(block, spec, launcher.job);
  launcher.driver_job = {launcher.job.queue, launcher.job.account, launcher.job.time};
  if (const Node* driver = block["driver"])
    read_job({*driver, "driver_job"}, spec, launcher.driver_job);
  read_staging(block, launcher);
  for (const std::string& key : names_in(keys)) {
    if (block[key] != nullptr && !is_listed(key, scheduler_for(launcher.kind).options))
      block.read(key, launcher.options.emplace_back(Field{key, {}}).value);
  }
}

void read_kind_and_options(const Node& node, StudySpec& spec) {
  const Strings kinds = names_in(keys_of("launcher"));
  const bool has_options = node.is(Node::Kind::Mapping) && node.children.size() == 1;
  if (has_options) check_keys(node, kinds);
  const Node options = has_options ? node.children.front() : Node{.place = node.place};
  spec.launcher.kind = has_options ? options.key : read_word(node, kinds);
  if (is_cluster(spec.launcher.kind)) return read_cluster(options, spec);
  if (!options.children.empty() || !options.text.empty())
    options.fail("this launcher has no options. Write its name alone");
}

}  // namespace

void read_launcher(const Node& study, StudySpec& spec) {
  LauncherSpec& launcher = spec.launcher;
  if (const Node* node = optional_key(study, "launcher")) read_kind_and_options(*node, spec);
  // One executor hands out a host's devices, so that no two give away the same.
  if (launcher.kind == kLocalLauncher)
    launcher.slots = spec.resources.needs_hardware() ? 0 : spec.resources.ranks;

  const Node* snapshot = optional_key(study, "snapshot");
  spec.snapshot = !launcher.shared || (snapshot != nullptr && read_flag(*snapshot));

  const Duration time = launcher.job.time.value_or(Duration::max());
  const Node* grace = optional_key(study, "grace");
  if (grace != nullptr) spec.grace = read_duration(*grace, Duration(0));
  if (!is_cluster(launcher.kind)) return;
  launcher.notice = grace != nullptr ? spec.grace : std::min(kUsualNotice, time / 4);
  if (launcher.notice > time / 2) {
    grace->fail(
        fmt::format("trials get TERM this long before a job's `time` of {} is up, which leaves too "
                    "little. Keep it within half",
                    format_duration(time)));
  }
}

}  // namespace assay::config
