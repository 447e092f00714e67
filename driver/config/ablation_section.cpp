#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "driver/config/readers.hpp"
#include "driver/config/sections.hpp"
#include "optimizers/ablation/design.hpp"

namespace assay::config {
namespace {

class AblationReader {
 public:
  explicit AblationReader(StudySpec& spec) : spec_(spec) {}

  void read(const Node& block) {
    check_keys(block, {"features", "layers", "groups", "variants", "design"}, {"dataset", "from"});
    for (const Node& section : block.children) check_count(section, kMostListed);
    if (const Node* design = optional_key(block, "design")) {
      if (is_listed(design->text, {"add-one-in", "pairs"})) refuse_planned(*design, "this design");
      read_word(*design, {"leave-one-out"});
    }
    add(block, {.name = "baseline"});
    if (const Node* list = optional_key(block, "features"))
      read_singles(*list, VariantKind::Feature, features_);
    if (const Node* list = optional_key(block, "layers"))
      read_singles(*list, VariantKind::Layer, layers_);
    if (const Node* groups = optional_key(block, "groups")) {
      for (const Node& group :
           read_entries(*groups, R"({convs: [conv1, conv2], dense: "dense_*"})"))
        read_group(group);
    }
    if (const Node* variants = optional_key(block, "variants")) {
      for (const Node& variant : read_entries(*variants, "{no-dropout: {dropout: 0}}"))
        read_variant(variant);
    }
    if (spec_.variants.size() == 1)
      block.fail("there is nothing to ablate. Add `features`, `layers`, `groups` or `variants`");
  }

 private:
  void add(const Node& node, const Component& component) {
    if (find_variant(spec_, component.name) != nullptr) {
      node.fail(fmt::format("'{}' names two things in this ablation. Rename one",
                            printable(component.name, 60)));
    }
    spec_.variants.push_back(at_place_of(node, [&] { return leave_out(spec_.space, component); }));
  }

  static Strings read_names(const Node& list) {
    for (const Node& item : read_items(list)) {
      if (read_text(item).empty() || contains(item.text, ",")) {
        item.fail(
            "these names are joined with commas, so one cannot be empty or hold a comma. "
            "Write a list: [age, fare]");
      }
    }
    return read_texts(list);
  }

  void read_singles(const Node& list, VariantKind kind, Strings& names) {
    names = read_names(list);
    for (const Node& item : read_items(list)) {
      Component component{item.text, kind};
      (kind == VariantKind::Feature ? component.features : component.layers) = {item.text};
      add(item, component);
    }
  }

  static bool collect_matches(const std::string& pattern, const Strings& names, Strings& into) {
    bool any = false;
    for (const std::string& name : names) {
      if (name != pattern && ::fnmatch(pattern.c_str(), name.c_str(), 0) != 0) continue;
      any = true;
      if (!is_listed(name, into)) into.push_back(name);
    }
    return any;
  }

  void read_group(const Node& group) {
    Component component{group.key, VariantKind::Group};
    if (group.is(Node::Kind::Mapping)) {
      check_keys(group, {"features", "layers"});
      if (const Node* list = optional_key(group, "features"))
        component.features = read_names(*list);
      if (const Node* list = optional_key(group, "layers")) component.layers = read_names(*list);
    } else {
      for (const Node& member : read_items(group)) add_members(member, component);
    }
    if (component.features.empty() && component.layers.empty())
      group.fail("the group is empty. List its members");
    add(group, component);
  }

  void add_members(const Node& member, Component& group) const {
    const std::string pattern = read_text(member);
    const bool is_feature = collect_matches(pattern, features_, group.features);
    if (collect_matches(pattern, layers_, group.layers) || is_feature) return;
    Strings known = features_;
    known.insert(known.end(), layers_.begin(), layers_.end());
    member.fail(
        fmt::format("'{}' matches nothing under `features` or `layers`.{} For names that are "
                    "not ablated singly, write the group as {{layers: [a, b]}}",
                    printable(pattern, 60), suggest(pattern, known)));
  }

  void read_variant(const Node& variant) {
    Component component{variant.key, VariantKind::Custom};
    for (const Node& entry : read_entries(variant, "{dropout: 0}")) {
      if (entry.key == "command" && !is_listed(entry.key, spec_.space.names)) {
        component.command = read_words(entry, spec_);
      } else {
        component.overrides.push_back({entry.key, to_value(entry)});
      }
    }
    if (variant.children.empty())
      variant.fail("the variant changes nothing. Give it a parameter's value or a `command`");
    add(variant, component);
  }

  StudySpec& spec_;
  Strings features_;
  Strings layers_;
};

}  // namespace

void read_ablation(const Node& study, StudySpec& spec) {
  const Node* block = optional_key(study, "ablation");
  if (spec.search.name != "ablation") {
    if (block != nullptr)
      block->fail(
          "`ablation` goes with `search: ablation`. Change the search, or remove the block");
    return;
  }
  if (block == nullptr)
    study.find("search")->fail("say what to ablate, as in `ablation: {features: [age, fare]}`");
  if (!spec.start_with.empty())
    study.find("start_with")->fail("an ablation starts with its baseline. Use `ablation.variants`");
  AblationReader(spec).read(*block);
}

}  // namespace assay::config
