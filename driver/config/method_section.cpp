#include <fmt/format.h>

#include <algorithm>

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
const Node& name_node(const Node& method, const std::string& key) {
  if (!method.is(Node::Kind::Mapping)) return method;
  if (const Node* name = method.find(key)) return *name;
  method.fail(fmt::format("`{}` needs a `{}`. Add one", method.key, key));
}

// Options stand beside the method's name, or under `options`.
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

Map read_options(const Node& flat, const std::vector<MethodOption>& options, Strings other_keys) {
  for (const MethodOption& option : options) other_keys.push_back(option.name);
  check_keys(flat, other_keys);
  Map values;
  for (const MethodOption& option : options) {
    const Node* given = optional_key(flat, option.name);
    Value value = option.preset;
    if (given != nullptr && option.preset.as<std::int64_t>() != nullptr) {
      value = read_integer(*given, static_cast<std::int64_t>(option.least), kMostTrials);
    } else if (given != nullptr) {
      if (read_number(*given) < option.least)
        refuse_type(*given, fmt::format("at least {}", option.least));
      value = read_number(*given);
    }
    values.push_back({option.name, value});
  }
  return values;
}

const SamplerEntry& read_search(const Node& study, StudySpec& spec) {
  const Node* search = optional_key(study, "search");
  std::string name = "auto";
  if (search != nullptr) {
    Strings known = names_in(sampler_entries());
    known.insert(known.begin(), "auto");
    name = read_word(name_node(*search, "method"), known, {"sobol", "tpe", "gp", "cmaes", "pbt"});
  }
  if (name == "auto") name = optional_key(study, "ablation") != nullptr ? "ablation" : "random";
  const SamplerEntry& entry = *std::ranges::find(sampler_entries(), name, &SamplerEntry::name);
  spec.search = {name, read_options(flattened(search != nullptr ? *search : Node{}), entry.options,
                                    {"method"})};
  return entry;
}

void read_stopping(const Node& stopping, StoppingSpec& spec) {
  const Node flat = flattened(stopping);
  // `{max_steps: 20}` alone only bounds the runs.
  const bool only_bounds = flat.children.size() == 1 && flat.find("max_steps") != nullptr;
  const std::string name = only_bounds
                               ? "none"
                               : read_word(name_node(stopping, "rule"), names_in(stopper_entries()),
                                           {"auto", "asha", "hyperband"});
  const StopperEntry& entry = *std::ranges::find(stopper_entries(), name, &StopperEntry::name);
  spec.rule = {name,
               read_options(flat, entry.options, {"rule", "min_steps", "max_steps", "pause"})};
  if (const Node* pause = optional_key(flat, "pause"); pause && read_flag(*pause))
    refuse_planned(*pause, "`pause`");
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

void read_search_and_stopping(const Node& study, StudySpec& spec) {
  const SamplerEntry& sampler = read_search(study, spec);
  try {
    sampler.make(spec, 0);
  } catch (const UnsuitableParameter& failure) {
    study.find("parameters")->find(failure.parameter())->fail(failure.what());
  }
  if (const Node* stopping = optional_key(study, "stopping"))
    read_stopping(*stopping, spec.stopping);
  if (const Node* list = optional_key(study, "start_with")) read_start_with(*list, spec);
  if (const Node* seed = optional_key(study, "seed")) spec.seed = read_integer(*seed, 0, INT64_MAX);
  if (const Node* deadline = optional_key(study, "deadline"))
    spec.deadline = read_duration(*deadline);
  if (const Node* trials = optional_key(study, "trials")) {
    spec.trials = read_integer(*trials, 1, kMostTrials);
  } else if (!sampler.is_exhaustive && !spec.deadline) {
    spec.trials = kUsualTrials;
  }
}

}  // namespace assay::config
