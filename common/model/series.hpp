#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A run may report one name in several series, such as a training and a validation loss. These
// records say which of them a study reads.
namespace assay {

// Where a report comes from, in rising order of precedence.
enum class Source { Text, File, Structured, Client, Evaluation };
constexpr auto names_of(Source) {
  return std::array{"text", "file", "structured", "client", "evaluation"};
}

// What a curve's steps count, from the finest to the coarsest.
enum class StepUnit { Unknown, Report, Step, Epoch };
constexpr auto names_of(StepUnit) { return std::array{"unknown", "report", "step", "epoch"}; }

// With this as its step, a metric's points count from 1.
inline constexpr const char* kCountedStep = "reports";

// Which numbers of a trial's output or files are a metric's points. It is what `metrics.lines`,
// `metrics.patterns` and `metrics.step` say of one metric, and docs/reference/metrics.md defines
// each part.
struct ReadingRule {
  std::string text;
  std::string below;
  std::string column;
  std::string pattern;
  std::int64_t nth = 0;
  std::int64_t of = 0;
  bool takes_last = false;
  bool takes_brackets = false;
  std::string step;
  bool step_follows = false;
  // The user has stated the whole rule but the step, so proposals add nothing to it.
  bool is_exact = false;
  std::string except;
  std::int64_t copies = 0;
  std::string after;
  std::string until;

  bool names_lines() const { return is_exact || !text.empty() || !pattern.empty(); }
  bool operator==(const ReadingRule&) const = default;
};

// Two special values for the id of a rule. kUnrecordedRule is for studies of Assay 0.3 and before,
// which stored no rules. kMixedRules is for points that may have been read by different rules.
inline constexpr std::int64_t kUnrecordedRule = 0;
inline constexpr std::int64_t kMixedRules = -1;

// How one point was read.
struct SeriesKind {
  Source source = Source::Text;
  // Of two series from one source, the one with the higher preference is proposed.
  std::int64_t preference = 0;
  StepUnit unit = StepUnit::Unknown;
  double scale = 1;  // The size of the values' printed unit, such as 0.001 for `ms`.
  // The series is about training, and an evaluation may yet follow.
  bool may_change_series = false;
  bool may_change_unit = false;  // The first epoch is not over, so its steps may start again.
  std::int64_t rule = kUnrecordedRule;

  bool is_like(const SeriesKind& other) const {
    return source == other.source && preference == other.preference &&
           (unit == other.unit || unit == StepUnit::Unknown || other.unit == StepUnit::Unknown);
  }
  bool operator==(const SeriesKind&) const = default;
};

// How a study reads one name from one source, or how a run proposes that it should.
struct SeriesChoice {
  // The evidence for a choice, from the weakest to the strongest.
  enum class Basis { Points, CutRun, WholeRun, Pinned };

  std::string name;
  SeriesKind kind;
  std::string text;  // What the user has been told of this choice, or empty text.
  // Explains the doubt and the setting that settles it. It is empty if the choice is clear.
  std::string doubt;
  ReadingRule rule;
  Basis basis = Basis::Points;
  bool is_clear = false;     // The output had no other series that might turn out to be meant.
  bool is_held_out = false;  // The name or its lines mention validation or a test.
  std::vector<std::int64_t> proposed;  // Earlier runs have proposed the rules with these ids.

  bool is_pinned() const { return basis == Basis::Pinned; }
};
constexpr auto names_of(SeriesChoice::Basis) {
  return std::array{"points", "cut run", "whole run", "pinned"};
}

// Returns the choice for `name` and `source`, or null if the study has not chosen yet.
template <class Choices>
auto* find_choice(Choices& choices, std::string_view name, Source source) {
  decltype(choices.data()) found = nullptr;
  for (auto& choice : choices) {
    if (choice.kind.source == source && choice.name == name) found = &choice;
  }
  return found;
}

}  // namespace assay
