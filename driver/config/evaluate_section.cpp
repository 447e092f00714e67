#include "common/command/placeholders.hpp"
#include "common/model/layout.hpp"
#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {

void read_evaluate(const Node& study, StudySpec& spec) {
  const Node* node = optional_key(study, "evaluate");
  if (node == nullptr) return;
  EvaluateSpec& evaluate = spec.evaluate.emplace();
  evaluate.globs = {std::string(layout::kCheckpoints) + "/*"};
  if (node->is(Node::Kind::Mapping))
    check_keys(*node, {"command", "glob", "every", "latest", "settle", "timeout"});
  const Node* command = node->is(Node::Kind::Mapping) ? node->find("command") : node;
  if (command != nullptr) evaluate.words = read_words(*command, spec, checkpoint_placeholders());
  if (evaluate.words.empty())
    node->fail("`evaluate` needs a `command`, such as python eval.py {checkpoint}");

  if (const Node* globs = optional_key(*node, "glob")) evaluate.globs = read_globs(*globs, spec);
  if (const Node* latest = optional_key(*node, "latest"))
    evaluate.skips_to_latest = read_flag(*latest);
  if (const Node* every = optional_key(*node, "every")) {
    const Value value = to_value(*every);
    if (evaluate.skips_to_latest && value != false)
      every->fail("`every` and `latest` exclude each other. Keep one");
    if (value.as<bool>() == nullptr) evaluate.every = read_integer(*every, 1, INT32_MAX);
    evaluate.skips_to_latest = value == false;
  }
  if (const Node* settle = optional_key(*node, "settle"))
    evaluate.settle = read_duration(*settle, Duration(0));
  if (const Node* timeout = optional_key(*node, "timeout"))
    evaluate.timeout = read_duration(*timeout);
}

}  // namespace assay::config
