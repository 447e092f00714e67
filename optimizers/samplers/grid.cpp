#include <fmt/format.h>

#include "optimizers/registry.hpp"
#include "optimizers/samplers/unused_cells.hpp"

namespace assay {
namespace {

class GridSampler : public Sampler {
 public:
  GridSampler(const StudySpec& spec, std::int64_t /*seed*/)
      : grid_(cut_for_grid(spec.space)), walker_(grid_) {}

  Proposal propose(TrialId /*trial*/, const KeySet& taken) override {
    return next_unused_cell(walker_, taken, "grid");
  }

  std::optional<std::int64_t> size() const override { return count_cells(grid_); }

  bool covers(const Candidate& candidate) const override {
    return contains(grid_, candidate.params);
  }

 private:
  Space grid_;
  CellWalker walker_;
};

void check_grid(const StudySpec& spec) {
  const Space grid = cut_for_grid(spec.space);
  for (const Parameter& parameter : grid.parameters) {
    if (size_of(parameter.domain)) continue;
    throw UnsuitableParameter(
        parameter.name,
        fmt::format("a grid cannot list the values of '{}'. Give it a range with `points: 5` or a "
                    "`step`, or use `search: random`",
                    parameter.name));
  }
}

}  // namespace

SearchEntry grid_entry() {
  return {
      "grid", make_as<GridSampler>, {.is_exhaustive = true, .cuts_ranges = true}, {}, check_grid};
}

}  // namespace assay
