#pragma once

#include <optional>
#include <string_view>

#include "common/model/series.hpp"

namespace assay {

// Returns what a rule's step counts, or Unknown if `step` is empty.
StepUnit unit_of_step(std::string_view step);

// How far training had come when a value was reported, by each counter that it showed.
struct Position {
  std::optional<double> epoch;
  std::optional<double> step;
  // The words that named the two counters, if they are known counter words. They have static
  // storage.
  std::string_view epoch_word;
  std::string_view step_word;

  bool is_empty() const { return !epoch && !step; }
  bool is_at(const Position& other) const { return epoch == other.epoch && step == other.step; }
  std::optional<double> in(StepUnit unit) const {
    return unit == StepUnit::Epoch ? epoch : unit == StepUnit::Step ? step : std::nullopt;
  }
  std::string_view word_for(StepUnit unit) const {
    return unit == StepUnit::Epoch ? epoch_word : unit == StepUnit::Step ? step_word : "";
  }
  // Returns the coarsest unit that this position has.
  StepUnit unit() const {
    return epoch ? StepUnit::Epoch : step ? StepUnit::Step : StepUnit::Report;
  }
};

// Chooses the unit of steps for a series from a file or from structured lines. It prefers the
// epoch, which compares trials at equal progress whatever their batch size. It chooses the step if
// the series has several points in an epoch and the step tells them apart.
class UnitChooser {
 public:
  void observe(const Position& now);

  // Returns `wanted` if the series has that counter, and otherwise the best unit that it has.
  StepUnit unit(StepUnit wanted) const;
  bool awaits_epoch() const { return latest_.epoch && moving_ != StepUnit::Epoch; }

 private:
  StepUnit moving_ = StepUnit::Report;  // The coarsest counter that has advanced.
  // A counter that has only just appeared, and is taken on trust.
  StepUnit newcomer_ = StepUnit::Report;
  // Step once it has told points of one epoch apart, and Epoch once it has started again.
  StepUnit within_epochs_ = StepUnit::Unknown;
  Position latest_;
};

}  // namespace assay
