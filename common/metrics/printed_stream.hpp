#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/metrics/pattern.hpp"
#include "common/metrics/printed_tables.hpp"
#include "common/metrics/series_chooser.hpp"
#include "common/metrics/terminal_text.hpp"
#include "common/model/run_spec.hpp"

namespace assay {

// What to look for in printed text.
struct PrintedRules {
  explicit PrintedRules(MetricsSpec metrics);

  MetricsSpec spec;
  Strings plain_names;  // Those without a pattern.
  std::vector<std::pair<std::string, Pattern>> patterns;
};

// Follows the lines of stdout or stderr. It knows the step that each is at, and passes on the
// values in a line once that can no longer be redrawn.
class PrintedStream {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;

    virtual void take(PrintedValue value) = 0;
    virtual void note_new_step() = 0;
  };

  // All three must outlive it. The order between two streams is uncertain, so it goes by the steps
  // of the `other` only where it has none of its own.
  PrintedStream(const PrintedRules& rules, const PrintedStream& other, Listener& listener);

  // Every segment is announced by begin() and end(). Between them, read() may look at its text.
  void begin(const Segment& segment);
  void read(const Segment& segment);
  void end(const Segment& segment);
  void release();

  // A reading with no name or value, at the current step.
  Reading blank_reading() const;

 private:
  struct Counters {
    Position usual;
    Position basic;  // By `epoch` and `step` alone.
    const CounterWord* epoch_word = nullptr;
  };
  struct Shown {
    double value = 0;
    bool is_fresh = false;  // It first appeared during the current step.
  };
  using Steps = std::span<const StepMention>;

  std::vector<StepMention> steps_in(const Segment& segment, bool has_values) const;
  std::vector<Mention> mentions_in(const Segment& segment) const;
  void keep_selected(std::vector<Mention>& mentions, std::string_view line,
                     std::string_view header) const;
  std::vector<PrintedValue> values_of(const Segment& segment, const std::vector<Mention>& mentions,
                                      Steps steps, bool is_in_table) const;
  void read_values(const Segment& segment, const std::vector<Mention>& mentions, Steps steps,
                   bool is_in_table);
  void read_block_step(const StepMention& step);
  void read_patterns(const Segment& segment);
  Counters after(Steps steps) const;
  bool is_new_step(const Counters& next) const;
  void move_to(const Counters& next);
  void place(Reading& reading) const;
  void credit_ending_step(const std::vector<PrintedValue>& values);
  void hold(PrintedValue value);

  const PrintedRules& rules_;
  const PrintedStream& other_;
  Listener& listener_;
  TableReader tables_;
  Counters counters_;
  std::vector<PrintedValue> held_;  // From a line that may be redrawn, or a block that is open.
  std::map<std::string, Shown> shown_;
  int draws_ = 0;  // How often the cursor has gone back on the current line.
  bool last_draw_had_text_ = false;
  bool has_nested_bars_ = false;
  bool is_ordinary_ = false;  // The current line ends in a newline, and was never redrawn.

  // A block is a run of `| name | value |` rows. Its step may stand below its values.
  bool is_in_block_ = false;
  std::vector<const CounterWord*> block_words_;  // The steps that it has had.
  std::string section_;                          // Such as `rollout/`.

  std::string previous_line_;    // The last that had a letter.
  bool follows_values_ = false;  // That line had a wanted value.
};

}  // namespace assay
