#include <fmt/format.h>

#include <algorithm>

#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {
namespace {

constexpr std::size_t kMostRules = 100;
constexpr std::int64_t kMostPatience = 10'000;

struct RuleForm {
  HealthRule preset;
  Strings keys;
};

RuleForm form_of(Symptom symptom, const Objective& objective) {
  HealthRule rule{.symptom = symptom, .metric = objective.metric};
  Strings keys;
  switch (symptom) {
    case Symptom::NotFinite: rule.metric = "*"; break;
    case Symptom::NotDecreasing:
      if (objective.direction == Direction::Maximize) rule.metric = "loss";
      rule.patience = 10;
      keys = {"patience", "min_percent"};
      break;
    case Symptom::Plateau:
      rule.patience = 10;
      keys = {"patience", "min_delta", "goal"};
      break;
    case Symptom::Threshold: keys = {"above", "below", "patience"}; break;
    case Symptom::Overfit:
      rule.metric = "val_loss";
      rule.training = "loss";
      rule.margin = 0.1;
      keys = {"training", "min_percent", "patience"};
      break;
    case Symptom::Unchanged:
      rule.patience = 3;
      keys = {"patience"};
      break;
    case Symptom::Stalled:
      return {{.symptom = symptom, .silence = std::chrono::minutes(30)}, {"rule", "after"}};
  }
  return {rule, Strings{"rule", "metric", "reduce", "abs", "from_step"} + keys};
}

double read_margin(const Node& node) {
  if (read_number(node) < 0) refuse_type(node, "at least 0");
  return read_number(node);
}

void read_options(const Node& options, HealthRule& rule) {
  const auto given = [&](const char* key) { return optional_key(options, key); };
  if (const Node* node = given("metric")) rule.metric = read_metric_name(*node);
  if (const Node* node = given("training")) rule.training = read_metric_name(*node);
  if (const Node* node = given("reduce")) rule.reduction = {read_enum<Operation>(*node)};
  if (const Node* node = given("abs"); node != nullptr && read_flag(*node))
    rule.reduction = {rule.reduction.value_or(Reduction{}).operation, true};
  if (const Node* node = given("from_step")) rule.from_step = read_number(*node);
  if (const Node* node = given("patience"))
    rule.patience = read_integer(*node, rule.symptom == Symptom::Unchanged ? 2 : 1, kMostPatience);
  if (const Node* node = given("min_delta")) rule.margin = read_margin(*node);
  if (const Node* node = given("min_percent")) rule.margin = read_margin(*node) / 100;
  if (const Node* node = given("above")) rule.above = read_number(*node);
  if (const Node* node = given("below")) rule.below = read_number(*node);
  if (const Node* node = given("after")) rule.silence = read_duration(*node);
}

Direction goal_of(const Node& options, const std::string& metric, const StudySpec& spec) {
  if (const Node* goal = optional_key(options, "goal")) return read_enum<Direction>(*goal);
  const auto objective = std::ranges::find(spec.objectives, metric, &Objective::metric);
  if (objective != spec.objectives.end()) return objective->direction;
  if (!contains(metric, "loss")) {
    options.fail(fmt::format(
        "say which way '{}' improves: add `goal: minimize` or `goal: maximize`", metric));
  }
  return Direction::Minimize;
}

// `plateau`, `{rule: plateau, patience: 5}` or `{plateau: {patience: 5}}`.
HealthRule read_rule(const Node& node, const StudySpec& spec) {
  Node name = node;
  Node options{.kind = Node::Kind::Mapping, .place = node.place};
  if (const Node* named = node.find("rule")) {
    name = *named;
    options = flattened(node);
  } else if (node.is(Node::Kind::Mapping) && node.children.size() == 1) {
    const Node& entry = node.children.front();
    name = {.kind = Node::Kind::Scalar, .place = entry.place, .key = "rule", .text = entry.key};
    if (!entry.is(Node::Kind::Null)) options = entry;
  } else if (!node.is(Node::Kind::Scalar)) {
    node.fail("name the rule, as in {rule: plateau, patience: 5}");
  }
  auto [rule, keys] = form_of(read_enum<Symptom>(name), spec.objectives.front());
  check_keys(options, keys);
  read_options(options, rule);
  if (rule.symptom == Symptom::Plateau) rule.direction = goal_of(options, rule.metric, spec);
  if (rule.symptom == Symptom::Threshold && !rule.above && !rule.below)
    node.fail("a threshold needs `above` or `below`: the values at which the run is stopped");
  if (rule.above && rule.below > rule.above)
    node.fail("this stops every run, since each value is above or below. Swap the two");
  return rule;
}

}  // namespace

void read_rules(const Node& study, StudySpec& spec) {
  const Node* rules = optional_key(study, "rules");
  if (rules == nullptr) return;
  check_count(*rules, kMostRules);
  if (rules->is(Node::Kind::Mapping) && rules->find("rule") == nullptr) {
    for (const Node& entry : rules->children)
      spec.rules.push_back(read_rule(
          {.kind = Node::Kind::Mapping, .place = entry.place, .children = {entry}}, spec));
  } else {
    for (const Node& item : read_items(*rules)) spec.rules.push_back(read_rule(item, spec));
  }
  for (const HealthRule& rule : spec.rules) {
    for (const std::string& name : {rule.metric, rule.training}) {
      if (!name.empty() && !contains(name, "*") && !is_listed(name, spec.metrics.names))
        spec.metrics.names.push_back(name);
    }
  }
}

}  // namespace assay::config
