#pragma once

#include <string>
#include <vector>

#include "common/model/study_spec.hpp"

namespace assay {

// The parameters through which a trial learns what to leave out.
inline constexpr const char* kAblatedFeatures = "ablated_features";
inline constexpr const char* kAblatedLayers = "ablated_layers";

// Something whose worth an ablation measures.
struct Component {
  std::string name;
  VariantKind kind = VariantKind::Baseline;
  Strings features;
  Strings layers;
  Configuration overrides;
  Strings command;
};

// The variant that differs from the baseline in just this component. `space` holds the baseline.
// Throws UsageError if the result breaks a constraint.
Variant leave_out(const Space& space, const Component& component);

}  // namespace assay
