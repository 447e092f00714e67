#pragma once

#include "driver/core/trials.hpp"

namespace assay::core {

// Keeps all the runs of a study to one series of each metric.
class SeriesChoices {
 public:
  SeriesChoices(const Context& context, Outbox& outbox, Trials& trials, const Progress& stored)
      : spec_(context.spec),
        outbox_(outbox),
        trials_(trials),
        choices_(stored.series),
        has_fixed_units_(stored.has_fixed_units) {}

  // False if the point belongs to a lesser series than the study's, and is to be dropped. A better
  // series becomes the study's, and what other runs reported from the old one is erased. The
  // point's value is brought to the study's printed unit.
  bool admit(RunId id, Point& point);

  // Whether the run's first objective is in the series and unit that the other runs have, so that a
  // rule may judge it by them.
  bool is_comparable(RunId id) const;

  // What the trial's executor is told of the study's choices.
  std::vector<SeriesChoice> choices_for(const Trial& trial) const;

  // Why a run with these notes lacks an objective that it did report. Empty if it does not.
  std::string explain_lesser(const std::vector<SeriesNote>& notes) const;

  // Tells the user which series were read and what is in doubt, once for each.
  void announce(const Trial& trial, const std::vector<SeriesNote>& notes);

  void write(Progress& progress) const {
    progress.series = choices_;
    progress.has_fixed_units = has_fixed_units_;
  }

 private:
  void forget_progress(RunId id);
  void erase_metric(RunId id, const std::string& name);
  void improve(SeriesChoice& choice, const SeriesKind& found, RunId finder);

  const StudySpec& spec_;
  Outbox& outbox_;
  Trials& trials_;
  std::vector<SeriesChoice> choices_;
  std::optional<bool> has_fixed_units_;
};

}  // namespace assay::core
