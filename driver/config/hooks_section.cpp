#include "common/command/words.hpp"
#include "driver/config/keys.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {

void read_hooks(const Node& study, StudySpec& spec) {
  const Node* block = optional_key(study, "hooks");
  if (block == nullptr) return;
  const Section keys(*block, "hooks");
  keys.read("timeout", spec.hooks.timeout);
  spec.hooks.work_dir = spec.command.work_dir;
  for (const char* event : {"end", "best", "failure"}) {
    const Node* node = keys[event];
    if (node == nullptr) continue;
    const Strings written = read_texts(*node);
    const Strings words = node->is(Node::Kind::Sequence)
                              ? written
                              : at_place_of(*node, [&] { return split_words(written.front()); });
    if (words.empty() || words.front().empty())
      refuse_type(*node, "a command, such as ./tell-me.sh");
    spec.hooks.commands[event] = words;
  }
}

}  // namespace assay::config
