#pragma once

#include <optional>
#include <string_view>

#include "common/model/series.hpp"

namespace assay {

// How far training had come when a value was reported, by each counter that it showed.
struct Position {
  std::optional<double> epoch;
  std::optional<double> step;
  // The words that named them, if they are among the usual ones. They have static storage.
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
  // The coarsest that it has.
  StepUnit unit() const {
    return epoch ? StepUnit::Epoch : step ? StepUnit::Step : StepUnit::Report;
  }
};

// Finds the counter that measures one series: epochs if they advance, else steps if they do, else
// the number of reports. Epochs come first because they compare trials at equal progress, whatever
// their batch size.
class UnitChooser {
 public:
  UnitChooser() = default;
  // `presumed` is what other runs of the study have found.
  explicit UnitChooser(StepUnit presumed) : presumed_(presumed) {}

  void observe(const Position& position);

  StepUnit unit() const { return unit_; }
  // A counter has appeared only once so far, and is taken on trust.
  bool is_guess() const { return is_guess_; }
  // A better counter is there, but has not advanced yet.
  bool awaits_better() const { return !is_guess_ && latest_.unit() > unit_; }

 private:
  StepUnit presumed_ = StepUnit::Unknown;
  StepUnit unit_ = StepUnit::Report;
  bool is_guess_ = true;
  bool has_observed_ = false;
  bool epoch_advances_ = false;
  bool step_advances_ = false;
  Position latest_;
};

}  // namespace assay
