#include "driver/query/availability.hpp"

#include <algorithm>

namespace assay::query {

Availability availability_of(double step, const std::vector<Column>& columns, CurveStore& store,
                             bool has_ended) {
  struct Reach {
    bool has_step = false;
    double last = -INFINITY;
  };
  std::map<std::string, Reach, NaturalOrder> reaches;
  Availability found;
  for (const Column& column : columns) {
    for (const auto& [worker, curves] : column.workers) {
      Reach& reach = reaches[worker];
      for (auto cursor = store.read(curves); const auto sample = cursor.next();) {
        reach.has_step = reach.has_step || sample->step == step;
        reach.last = std::max(reach.last, sample->step);
        found.last_step = std::max(found.last_step.value_or(reach.last), reach.last);
      }
    }
  }
  for (const auto& [worker, reach] : reaches) {
    if (reach.has_step && !worker.empty()) found.workers.push_back(worker);
    if (reach.last < step) found.awaited.push_back(worker);
  }
  const bool is_present =
      std::ranges::any_of(reaches, [](const auto& entry) { return entry.second.has_step; });
  if (!has_ended && (reaches.empty() || !found.awaited.empty())) return found;
  found.state = is_present               ? StepState::Available
                : found.last_step > step ? StepState::Skipped
                                         : StepState::Never;
  return found;
}

}  // namespace assay::query
