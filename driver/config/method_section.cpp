#include <fmt/format.h>

#include <algorithm>

#include <cmath>
#include "common/command/invocation.hpp"
#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"
#include "optimizers/registry.hpp"

namespace assay::config {
namespace {

constexpr std::int64_t kUsualTrials = 50;

template <class Entry>
Strings names_in(const std::vector<Entry>& entries) {
  Strings names;
  for (const Entry& entry : entries) names.push_back(entry.name);
  return names;
}

// `median`, or `{rule: median, ...}`.
const Node* name_node(const Node& method, const std::string& key) {
  if (!method.is(Node::Kind::Mapping)) return &method;
  if (const Node* name = method.find(key)) return name;
  method.fail(fmt::format("`{}` needs a `{}`. Add one", method.key, key));
}

Map read_options(const Node& flat, const std::vector<MethodOption>& options, Strings other_keys) {
  for (const MethodOption& option : options) other_keys.push_back(option.name);
  check_keys(flat, other_keys);
  Map values;
  for (const MethodOption& option : options) {
    const Node* given = optional_key(flat, option.name);
    Value value = option.preset;
    if (given != nullptr && option.preset.as<std::int64_t>() != nullptr) {
      value = read_integer(*given, std::llround(option.least), std::llround(option.most));
    } else if (given != nullptr) {
      if (read_number(*given) < option.least)
        refuse_type(*given, fmt::format("at least {}", option.least));
      if (read_number(*given) > option.most)
        refuse_type(*given, fmt::format("at most {}", option.most));
      value = read_number(*given);
    }
    values.push_back({option.name, value});
  }
  return values;
}

const SamplerEntry& read_method(const Node& study, StudySpec& spec) {
  const Node* search = optional_key(study, "search");
  std::string name = search != nullptr
                         ? read_word(*name_node(*search, "method"), names_in(sampler_entries()))
                         : "auto";
  if (name == "auto" && optional_key(study, "ablation") != nullptr) name = "ablation";
  const SamplerEntry& entry = *std::ranges::find(sampler_entries(), name, &SamplerEntry::name);
  spec.search = {name, read_options(flattened(search != nullptr ? *search : Node{}), entry.options,
                                    {"method"})};
  return entry;
}

void read_rule(const Node& stopping, bool takes_budget, StoppingSpec& spec) {
  const Node flat = flattened(stopping);
  // `{max_steps: 20}` alone only bounds the runs.
  const bool only_bounds = flat.children.size() == 1 && flat.find("max_steps") != nullptr;
  const std::string name =
      only_bounds ? "none" : read_word(*name_node(stopping, "rule"), names_in(stopper_entries()));
  const StopperEntry& entry = *std::ranges::find(stopper_entries(), name, &StopperEntry::name);
  spec.rule = {
      name, read_options(flat, entry.options, {"rule", "min_steps", "max_steps", "pause", "wait"})};
  if (const Node* wait = optional_key(flat, "wait")) spec.waits = read_flag(*wait);
  const Node* pause = optional_key(flat, "pause");
  spec.pauses = pause != nullptr ? read_flag(*pause) : entry.can_pause && takes_budget;
  if (spec.pauses && !entry.can_pause)
    pause->fail(fmt::format("the rule {} cannot pause trials. Use asha or hyperband", name));

  spec.min_steps = entry.min_steps;
  const Node* least = optional_key(flat, "min_steps");
  if (least != nullptr) spec.min_steps = read_number(*least);
  if (spec.min_steps < 0) refuse_type(*least, "zero or more");
  if (const Node* most = optional_key(flat, "max_steps")) {
    spec.max_steps = read_number(*most);
    if (*spec.max_steps <= 0) refuse_type(*most, "above zero");
    if (least != nullptr && *spec.max_steps < spec.min_steps)
      refuse_type(*most, "at least `min_steps`");
  }
}

void read_start_with(const Node& list, StudySpec& spec) {
  check_count(list, kMostListed);
  for (const Node& item : read_items(list)) {
    read_entries(item, "{lr: 0.01, layers: 2}");
    const Configuration given = *to_value(item).as<Map>();
    at_place_of(item, [&] { return complete(spec.space, given, Random(0)); });
    spec.start_with.push_back(given);
  }
}

}  // namespace

Node flattened(const Node& method) {
  Node flat{.kind = Node::Kind::Mapping, .place = method.place};
  for (const Node& child : method.children) {
    if (child.key != "options") {
      flat.children.push_back(child);
    } else if (!child.is(Node::Kind::Null)) {
      for (const Node& option : read_entries(child, "{min_trials: 5}"))
        flat.children.push_back(option);
    }
  }
  return flat;
}

void read_search(const Node& study, StudySpec& spec) {
  const SamplerEntry& sampler = read_method(study, spec);
  if (const Node* list = optional_key(study, "start_with")) read_start_with(*list, spec);
  if (const Node* seed = optional_key(study, "seed")) spec.seed = read_integer(*seed, 0, INT64_MAX);
  if (const Node* deadline = optional_key(study, "deadline"))
    spec.deadline = read_duration(*deadline);
  if (const Node* steps = optional_key(study, "total_steps")) {
    spec.total_steps = read_number(*steps);
    if (*spec.total_steps <= 0) refuse_type(*steps, "above zero");
  }
  if (const Node* keep = optional_key(study, "keep"); keep != nullptr && keep->text != "all") {
    if (keep->find("best") == nullptr) refuse_type(*keep, "all, or {best: N}");
    check_keys(*keep, {"best"});
    spec.keep_best = read_integer(*keep->find("best"), 0, kMostTrials);
  }
  if (const Node* pack = optional_key(study, "pack")) spec.packs_folders = read_flag(*pack);
  if (const Node* trials = optional_key(study, "trials")) {
    spec.trials = read_integer(*trials, 1, kMostTrials);
  } else if (!sampler.is_exhaustive && !spec.deadline && !spec.total_steps) {
    spec.trials = kUsualTrials;
  }
}

void read_stopping(const Node& study, StudySpec& spec) {
  const bool takes_budget =
      uses_placeholder(spec.command, "budget") && !is_listed("budget", spec.space.names);
  const Node* stopping = optional_key(study, "stopping");
  if (stopping != nullptr) read_rule(*stopping, takes_budget, spec.stopping);
  if (spec.search.name == "ablation")
    spec.stopping = {.max_steps = spec.stopping.max_steps};  // A difference between a whole run and
                                                             // a cut one means nothing.
  spec.stopping.pauses = spec.stopping.pauses || spec.search.name == "pbt";
  spec.stopping.by_budget = spec.stopping.pauses && takes_budget;
}

void check_methods(const Node& study, const StudySpec& spec) {
  try {
    std::ranges::find(sampler_entries(), spec.search.name, &SamplerEntry::name)->make(spec, 0);
  } catch (const UnsuitableParameter& failure) {
    study.find("parameters")->find(failure.parameter())->fail(failure.what());
  } catch (const UsageError& failure) {
    study.find("search")->fail(failure.what());
  }
  if (const Node* stopping = optional_key(study, "stopping"))
    at_place_of(*stopping, [&] { return make_stopper(spec); });
}

}  // namespace assay::config
