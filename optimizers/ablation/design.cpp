#include "optimizers/ablation/design.hpp"

#include <algorithm>

namespace assay {
namespace {

Strings without(Strings names, const Strings& unwanted) {
  std::erase_if(names, [&](const std::string& name) { return is_listed(name, unwanted); });
  return names;
}

}  // namespace

Variant leave_out(const Space& space, const Component& component) {
  // Overriding the parameter itself lets conditions and derived values follow.
  Space changed = space;
  for (Parameter& parameter : changed.parameters) {
    if (const Value* value = find_field(component.overrides, parameter.name)) {
      parameter.domain = {Constant{*value}};
      parameter.formula.reset();
    }
  }
  Configuration params = complete(changed, component.overrides, Random(0));
  params.push_back({kAblatedFeatures, join(component.features, ",")});
  params.push_back({kAblatedLayers, join(component.layers, ",")});
  return {component.name,    component.kind,    std::move(params),
          component.command, component.removes, component.parts};
}

Variant add_in(const Space& space, const Component& everything, const Component& component) {
  Component rest = component;
  rest.features = without(everything.features, component.features);
  rest.layers = without(everything.layers, component.layers);
  rest.removes = false;
  return leave_out(space, rest);
}

Component combined(const Component& first, const Component& second) {
  Component both{first.name + "+" + second.name,
                 VariantKind::Pair,
                 first.features + without(second.features, first.features),
                 first.layers + without(second.layers, first.layers),
                 first.overrides,
                 first.command.empty() ? second.command : first.command,
                 {first.name, second.name},
                 first.removes && second.removes};
  for (const auto& [name, value] : second.overrides) set_field(both.overrides, name, value);
  return both;
}

bool overlap(const Component& first, const Component& second) {
  const auto is_set_twice = [&](const Field& field) {
    return find_field(second.overrides, field.name) != nullptr;
  };
  return without(first.features, second.features) != first.features ||
         without(first.layers, second.layers) != first.layers ||
         std::ranges::any_of(first.overrides, is_set_twice) ||
         (!first.command.empty() && !second.command.empty());
}

}  // namespace assay
