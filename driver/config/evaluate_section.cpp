#include "common/command/placeholders.hpp"
#include "common/model/layout.hpp"
#include "driver/config/keys.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {

void read_evaluate(const Node& study, StudySpec& spec) {
  const Node* node = optional_key(study, "evaluate");
  if (node == nullptr) return;
  EvaluateSpec& evaluate = spec.evaluate.emplace();
  evaluate.globs = {std::string(layout::kCheckpoints) + "/*"};
  const Node no_options;
  const Section keys(node->is(Node::Kind::Mapping) ? *node : no_options, "evaluate");
  const Node* command = node->is(Node::Kind::Mapping) ? node->find("command") : node;
  if (command != nullptr) evaluate.words = read_words(*command, spec, checkpoint_placeholders());
  if (evaluate.words.empty())
    node->fail("`evaluate` needs a `command`, such as python eval.py {checkpoint}");

  if (const Node* globs = keys["glob"]) evaluate.globs = read_globs(*globs, spec);
  keys.read("latest", evaluate.skips_to_latest);
  if (const Node* every = keys["every"]) {
    const Value value = to_value(*every);
    if (evaluate.skips_to_latest && value != false)
      every->fail("`every` and `latest` exclude each other. Keep one");
    if (value.as<bool>() == nullptr) keys.read("every", evaluate.every);
    evaluate.skips_to_latest = value == false;
  }
  if (const Node* settle = keys["settle"]) evaluate.settle = read_duration(*settle, Duration(0));
  keys.read("timeout", evaluate.timeout);
}

}  // namespace assay::config
