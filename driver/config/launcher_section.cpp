#include <fmt/format.h>

#include <algorithm>

#include "common/command/words.hpp"
#include "common/os/files.hpp"
#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {
namespace {

constexpr Duration kUsualNotice = std::chrono::minutes(2);

std::string text_under(const Node& block, const char* key) {
  const Node* node = optional_key(block, key);
  return node != nullptr ? read_text(*node) : "";
}

Strings read_extra(const Node& node, LauncherKind kind) {
  Strings words;
  for (const Node& item : read_items(node)) {
    // An item of a list may be `--qos high` as well as `--qos=high`.
    const std::string text = read_text(item);
    const bool is_one_word = node.is(Node::Kind::Sequence) &&
                             (!text.starts_with('-') || text.find('=') < text.find(' '));
    for (const std::string& word :
         is_one_word ? Strings{text} : at_place_of(item, [&] { return split_words(text); })) {
      const bool is_long = word.starts_with("--") || kind == LauncherKind::Yarn;
      const Strings reserved =
          kind == LauncherKind::Yarn
              ? Strings{"-appname", "-application_tags", "-num_containers", "-timeout"}
              : Strings{"--job-name", "-J", "--array",    "-a", "--wrap",
                        "--wait",     "-W", "--clusters", "-M", "--requeue"};
      const std::string option = word.substr(0, is_long ? word.find('=') : 2);
      if (is_listed(option, reserved)) {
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

void read_job(const Node& block, const StudySpec& spec, JobSpec& job) {
  for (const char* key : {"partition", "queue"}) {
    if (const Node* queue = optional_key(block, key)) job.queue = join(read_texts(*queue), ",");
  }
  if (const Node* account = optional_key(block, "account")) job.account = read_text(*account);
  if (const Node* time = optional_key(block, "time")) {
    // To Slurm a bare number is minutes, and elsewhere in a study it is seconds.
    if (parse_float(time->text))
      refuse_type(*time, "a duration with its unit, such as 30m, 4h or 1-12:00:00");
    job.time = read_duration(
        *time, std::chrono::seconds(spec.launcher.kind == LauncherKind::Slurm ? 60 : 5));
  }
  if (const Node* extra = optional_key(block, "extra"))
    job.extra = read_extra(*extra, spec.launcher.kind);
  if (const Node* wrapper = optional_key(block, "template"))
    job.wrapper = resolve_path(spec.command.work_dir, read_text(*wrapper));
}

void read_staging(const Node& block, LauncherSpec& launcher) {
  const Node* shared = optional_key(block, "shared");
  launcher.shared = shared != nullptr ? read_flag(*shared) : launcher.kind != LauncherKind::Yarn;
  launcher.scratch = "/tmp";
  if (const Node* scratch = optional_key(block, "scratch")) {
    launcher.scratch = read_text(*scratch);
    // YARN puts it on a shell's command line unquoted.
    if (!launcher.scratch.starts_with('/') || shell_quote(launcher.scratch) != launcher.scratch) {
      refuse_type(*scratch, "an absolute path without spaces or quotes");
    }
  }
  if (const Node* files = optional_key(block, "files")) {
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

void read_cluster(const Node& block, StudySpec& spec) {
  LauncherSpec& launcher = spec.launcher;
  const Strings of_all{"executors", "slots", "setup", "extra", "template"};
  const Strings of_jobs =
      of_all + Strings{"partition", "queue", "time", "shared", "scratch", "files"};
  const Node* srun = launcher.kind == LauncherKind::Slurm ? optional_key(block, "srun") : nullptr;
  if (srun != nullptr && read_flag(*srun)) launcher.kind = LauncherKind::Srun;
  if (!block.is(Node::Kind::Null)) {
    check_keys(block, launcher.kind == LauncherKind::Yarn
                          ? of_jobs + Strings{"memory", "vcores", "jar", "user"}
                      : launcher.kind == LauncherKind::Srun
                          ? of_all + Strings{"srun"}
                          : of_jobs + Strings{"account", "driver", "srun"});
  }
  if (const Node* slots = optional_key(block, "slots"))
    launcher.slots = read_integer(*slots, 1, kMostSlots);
  if (const Node* executors = optional_key(block, "executors")) {
    spec.executors = read_integer(*executors, 1, kMostParallel);
    if (*spec.executors * launcher.slots < spec.resources.ranks) {
      executors->fail(
          fmt::format("one run's {} ranks can never fit in {}. Raise `executors` or `slots`",
                      spec.resources.ranks, count_of(*spec.executors * launcher.slots, "slot")));
    }
  }
  if (const Node* setup = optional_key(block, "setup")) launcher.setup = read_texts(*setup);
  read_job(block, spec, launcher.job);
  launcher.driver_job = {launcher.job.queue, launcher.job.account, launcher.job.time};
  if (const Node* driver = optional_key(block, "driver")) {
    check_keys(*driver, {"partition", "account", "time", "extra", "template"});
    read_job(*driver, spec, launcher.driver_job);
  }
  read_staging(block, launcher);
  if (const Node* memory = optional_key(block, "memory"))
    launcher.memory_bytes = read_bytes(*memory);
  if (const Node* vcores = optional_key(block, "vcores"))
    launcher.vcores = read_integer(*vcores, 1, INT16_MAX);
  launcher.jar = text_under(block, "jar");
  launcher.user = text_under(block, "user");
}

void read_kind_and_options(const Node& node, StudySpec& spec) {
  Strings kinds = all_names<LauncherKind>();
  std::erase(kinds, name_of(LauncherKind::Srun));  // It is an option of `slurm`.
  const bool has_options = node.is(Node::Kind::Mapping) && node.children.size() == 1;
  if (has_options) check_keys(node, kinds);
  const Node options = has_options ? node.children.front() : Node{.place = node.place};
  spec.launcher.kind = from_name<LauncherKind>(has_options ? options.key : read_word(node, kinds))
                           .value_or(LauncherKind::Local);
  if (is_cluster(spec.launcher.kind)) return read_cluster(options, spec);
  if (!options.children.empty() || !options.text.empty())
    options.fail("this launcher has no options. Write its name alone");
}

}  // namespace

void read_launcher(const Node& study, StudySpec& spec) {
  LauncherSpec& launcher = spec.launcher;
  if (const Node* node = optional_key(study, "launcher")) read_kind_and_options(*node, spec);
  // One executor hands out a host's devices, so that no two give away the same.
  if (launcher.kind == LauncherKind::Local)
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
