#pragma once

#include <string>
#include <vector>

#include "common/space/space.hpp"

// Spaces for tests, without a study file.
namespace assay::test {

struct Declaration {
  std::string name;
  Domain domain;
  std::string when;
  std::string expr;
  Strings columns;  // Of `rows`.
};

inline Domain one_of(const List& values) {
  Choice choice;
  for (const Value& value : values) choice.options.push_back({Constant{value}});
  return {choice};
}

inline Domain integers(std::int64_t low, std::int64_t high) {
  return {SteppedRange{.first = low, .count = high - low + 1}};
}

inline Space unsorted_space(const std::vector<Declaration>& declarations) {
  Space space;
  for (const Declaration& each : declarations) {
    Parameter parameter{.name = each.name, .domain = each.domain, .is_rows = !each.columns.empty()};
    for (const std::string& name : parameter.is_rows ? each.columns : Strings{each.name}) {
      parameter.outputs.push_back(space.names.size());
      space.names.push_back(name);
    }
    space.parameters.push_back(parameter);
  }
  auto parameter = space.parameters.begin();
  for (const Declaration& each : declarations) {
    if (!each.when.empty()) parameter->condition.emplace(each.when, space.names);
    if (!each.expr.empty()) parameter->formula.emplace(each.expr, space.names);
    ++parameter;
  }
  return space;
}

inline Space space_of(const std::vector<Declaration>& declarations,
                      const Strings& constraints = {}) {
  Space space = unsorted_space(declarations);
  for (const std::string& text : constraints) space.constraints.emplace_back(text, space.names);
  ASSAY_ASSERT(sort_by_dependency(space).empty());
  return space;
}

// Adam, or SGD with one of three momenta.
inline Space optimizer_space() {
  return space_of(
      {{"opt", one_of({"adam", "sgd"})}, {"momentum", one_of({0.0, 0.5, 0.9}), "opt == 'sgd'"}});
}

}  // namespace assay::test
