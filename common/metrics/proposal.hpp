#pragma once

#include "common/metrics/printed_series.hpp"

// The middle stage of reading. It finds a rule for a series by trying rules on the excerpt.
namespace assay {

struct RuleProposal {
  ReadingRule rule;
  StepUnit unit = StepUnit::Report;
  bool may_change_unit = false;  // See SeriesKind.
};

// Proposes a rule for `series` that keeps all that `stated` says. `is_whole` says that the program
// has ended by itself.
RuleProposal propose(const Excerpt& excerpt, const PrintedSeries& series, const ReadingRule& stated,
                     bool is_whole);

// Works like propose(), but skips the costly search for a text, so the rule may also match other
// series.
RuleProposal propose_roughly(const Excerpt& excerpt, const PrintedSeries& series);

// Does the part of propose() that finds the step for an otherwise complete `rule`.
RuleProposal propose_step(const Excerpt& excerpt, const PrintedSeries& series,
                          const ReadingRule& rule, bool is_whole);

// Returns the steps that could measure what `rule` reads of the series, each as a rule that has
// nothing else set. Counted reports come first, and then the likeliest counters.
std::vector<ReadingRule> find_steps_of(const Excerpt& excerpt, const PrintedSeries& series,
                                       const ReadingRule& rule);

}  // namespace assay
