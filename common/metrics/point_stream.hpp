#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "common/model/curve.hpp"
#include "common/space/value.hpp"

namespace assay {

inline constexpr std::size_t kMostMetrics = 1000;

// Both in rising order of precedence.
enum class Source { Text, File, Structured, Client, Evaluation };
enum class StepKind { Counted, Step, Epoch, Named };

struct Step {
  StepKind kind = StepKind::Counted;
  double number = 0;  // Unused if it is counted.

  bool operator==(const Step&) const = default;
};

struct Reading {
  std::string name;
  double value = 0;
  Step step;
  Source source = Source::Text;
  std::optional<double> erases_from;  // Its source has restarted there.
  bool is_old = false;                // An earlier attempt left it, and may have reported it.
};

// Merges one attempt's readings into points. It counts where there are no steps, keeps each metric
// to its best source, and says what a point supersedes.
class PointStream {
 public:
  // `continues` if the run may have points from an earlier attempt.
  // There is always room for the `declared` metrics. For `last_steps`, see RunSpec.
  explicit PointStream(bool continues, Strings declared = {}, Map last_steps = {})
      : continues_(continues), declared_(std::move(declared)), last_steps_(std::move(last_steps)) {}

  void add(const Reading& reading);
  // What the trial returned: it stands at the metric's last step, and leaves the curve before it.
  void add_final(const std::string& name, double value);

  // In this attempt or an earlier one.
  std::optional<double> last_step_of(const std::string& name) const;
  bool has(const std::string& name) const { return series_.contains(name); }
  std::optional<Source> source_of(const std::string& name) const;

  // Only the first warning of each kind is kept.
  void warn(const std::string& kind, std::string text);

  std::vector<Point> take_points();
  Strings take_warnings();

 private:
  struct Series {
    Source source = Source::Text;
    StepKind kind = StepKind::Counted;
    double lowest_step = 0;
    double last_step = 0;
    bool is_old = false;
  };

  bool continues_;
  Strings declared_;
  Map last_steps_;
  std::map<std::string, Series> series_;
  std::vector<Point> points_;
  std::set<std::string> warned_;
  Strings warnings_;
};

}  // namespace assay
