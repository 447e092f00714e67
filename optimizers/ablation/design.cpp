#include "optimizers/ablation/design.hpp"

namespace assay {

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
  return {component.name, component.kind, std::move(params), component.command};
}

}  // namespace assay
