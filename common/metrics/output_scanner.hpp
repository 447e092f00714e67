#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/metrics/pattern.hpp"
#include "common/metrics/point_stream.hpp"
#include "common/metrics/printed_values.hpp"
#include "common/metrics/terminal_text.hpp"
#include "common/model/run_spec.hpp"

namespace assay {

enum class Channel { Stdout, Stderr };

// Finds metrics in what one attempt prints, in bounded memory and however the bytes are split.
class OutputScanner {
 public:
  // Readings go to `points`, which must outlive the scanner.
  OutputScanner(MetricsSpec spec, PointStream& points);
  OutputScanner(const OutputScanner&) = delete;
  OutputScanner& operator=(const OutputScanner&) = delete;

  void feed(Channel channel, std::string_view bytes);

  // Releases what is still held. A bare last number counts only if the program `succeeded`.
  void finish(bool succeeded);

  // Names printed beside a number while some declared metric had not appeared.
  const Strings& names_seen() const { return names_seen_; }
  void note_name(std::string_view name);
  const std::string& last_line(Channel channel) const;

 private:
  struct Shown {
    double value = 0;
    bool is_fresh = false;  // It first appeared during the current step.
  };

  struct Stream {
    Stream(OutputScanner& scanner);  // NOLINT(google-explicit-constructor)

    TerminalText terminal;
    std::optional<Step> step;
    std::vector<Reading> held;  // From a line that may still be redrawn.
    std::map<std::string, Shown> shown;
    bool line_was_redrawn = false;
    bool has_nested_bars = false;
    std::string last_line;
  };

  void scan(Stream& stream, const Segment& segment);
  void scan_structured(const Stream& stream, std::string_view json, Segment::End end);
  void scan_text(Stream& stream, const Segment& segment);
  void credit_ending_step(Stream& stream, const std::vector<Mention>& values);
  std::vector<Mention> steps_in(const Stream& stream, const Segment& segment, StepKind& kind) const;
  Step step_of(const Stream& stream) const;
  void move_to(Stream& stream, Step step);
  void hold(Stream& stream, Reading reading);
  void release(Stream& stream);
  MetricsSpec spec_;
  PointStream& points_;
  Strings plain_names_;
  std::vector<std::pair<std::string, Pattern>> patterns_;
  std::array<Stream, 2> streams_{{{*this}, {*this}}};
  Strings names_seen_;
};

}  // namespace assay
