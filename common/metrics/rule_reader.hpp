#pragma once

#include <bit>
#include <utility>

#include "common/metrics/line_copies.hpp"
#include "common/metrics/scanner.hpp"
#include "common/model/series.hpp"

// The last stage of reading. It applies a rule to scanned lines, and guesses nothing.
namespace assay {

// The heading that a rule's `below` or `except` names may stand this many lines above a value.
inline constexpr std::int64_t kReachOfHeading = 6;

struct Hit {
  double value = 0;
  double scale = 1;
  std::optional<double> step;                  // The step is absent if reports are counted.
  std::pair<std::int64_t, std::size_t> place;  // The line's number, and the value's end in it.
  std::string line;

  // A NaN equals itself here.
  bool operator==(const Hit& other) const {
    return place == other.place && step == other.step &&
           std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

// Returns the line as users are shown it: trimmed, and cut around the value if it is long.
std::string shown_line(const Line& line, const Mention& mention);

// Checks whether the rule's `text` and `column` select this value of the line.
bool selects(const ReadingRule& rule, const Line& line, const Mention& mention);

class RuleReader {
 public:
  // `name` is the name that labels the values in the lines.
  RuleReader(std::string name, ReadingRule rule, bool quotes_lines = true);

  void take(const Line& line);
  // Ends the input. Values that still wait for a later state or for their step count only if the
  // program `succeeded`.
  void finish(bool succeeded);
  bool has_hits() const { return !hits_.empty(); }
  std::vector<Hit> take_hits() { return std::exchange(hits_, {}); }
  const ReadingRule& rule() const { return rule_; }

 private:
  // Where the output is, in relation to the lines that `after` and `until` name.
  enum class Stretch { Before, Within, Past };

  void take_step(const Line& line);
  void move_to(Channel channel, double step);
  void offer(const Line& line, const Mention& mention);
  void release();

  std::string name_;
  ReadingRule rule_;
  bool quotes_lines_;
  const KnownWord* step_word_;  // The rule's step, if that is a known counter word.
  bool has_step_text_;          // The step is a text with a `#`, rather than a word.
  Stretch stretch_;
  // The order between two channels is uncertain, so each goes by its own steps if it has any.
  std::array<std::optional<double>, 2> steps_;
  // The numbers of the last lines that `below` and `except` reach. Each is spent by one value.
  std::int64_t below_until_ = 0;
  std::int64_t excepted_until_ = 0;
  LineCopies copies_;
  std::optional<Hit> latest_;           // The latest value that the rule took or skipped.
  std::optional<BatchCount> progress_;  // The batch count on the line of `latest_`.
  // `latest_` is a result on a progress bar, which no later state replaces.
  bool is_result_ = false;
  bool is_held_ = false;  // `latest_` becomes a hit, unless a later state of its pass replaces it.
  std::optional<double> furthest_;  // The highest step that any value has had.
  // Counts the passes since the step reached `furthest_`. If the rule has `of`, the count cycles up
  // to that instead.
  std::int64_t passes_ = 0;
  std::vector<Hit> unplaced_;  // These hits wait for a step that follows them.
  std::vector<Hit> hits_;
};

}  // namespace assay
