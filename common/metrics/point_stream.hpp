#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "common/metrics/position.hpp"
#include "common/model/curve.hpp"
#include "common/model/run_spec.hpp"
#include "common/space/value.hpp"

namespace assay {

inline constexpr std::size_t kMostMetrics = 1000;

struct Reading {
  std::string name;
  double value = 0;
  Position at;
  Source source = Source::Text;
  // The unit of steps is certain: a rule has named the step, or the source has only one counter.
  bool has_named_step = false;
  std::optional<double> erases_from;  // The source has restarted at this step.
  bool is_old = false;  // An earlier attempt left this reading, and may have reported it.
  PointRole role = PointRole::Report;
  double scale = 1;  // See SeriesKind.

  // The remaining fields are for a declared name that is read from text or from files.
  std::optional<SeriesKind> kind;
  bool starts_series = false;  // The metric's earlier readings were made by another rule.
  std::string line;
};

// What an attempt knows of its study and of the run's earlier attempts.
struct StreamContext {
  bool continues = false;  // The run may have points from an earlier attempt.
  bool resumes = false;  // The run also has checkpoints, so its reports continue from those points.
  MetricsSpec metrics;
  Map last_steps;  // See RunSpec.
  std::vector<SeriesChoice> choices;
};

// Merges one attempt's readings into points. It finds each metric's unit of steps, keeps each
// metric to its best source, and says what a point supersedes.
class PointStream {
 public:
  explicit PointStream(StreamContext context = {}) : context_(std::move(context)) {}

  void add(Reading reading);
  // Adds the value that the trial gave as its result, at the metric's last step.
  void add_final(const std::string& name, double value, PointRole role);

  // Returns the metric's last step, in this attempt or an earlier one.
  std::optional<double> last_step_of(const std::string& name) const;
  bool has(const std::string& name) const { return series_.contains(name); }
  std::optional<Source> source_of(const std::string& name) const;
  // Returns how the latest point was read, or nullopt if it has no SeriesKind. Only the step of the
  // rule is filled in.
  std::optional<SeriesChoice> choice_of(const std::string& name) const;

  const MetricsSpec& metrics() const { return context_.metrics; }
  const SeriesChoice* pinned(std::string_view name, Source source) const;
  // Returns the rule that the study states for the metric before any output is seen.
  ReadingRule stated(const std::string& name, Source source) const;
  bool resumes() const { return context_.resumes; }

  // Only the first warning of each kind is kept.
  void warn(const std::string& kind, std::string text);

  std::vector<Point> take_points();
  Strings take_warnings();

 private:
  struct Kept {
    Position at;
    double value = 0;
    PointRole role = PointRole::Report;
  };
  struct Series {
    Source source = Source::Text;
    double scale = 1;
    std::optional<double> lowest_step;
    bool is_old = false;
    std::optional<SeriesKind> kind;
    UnitChooser units;
    StepUnit unit = StepUnit::Report;
    std::vector<Kept> kept;   // These readings are sent again if the unit changes.
    bool is_settled = false;  // The unit can no longer change.
    double last_step = 0;
    double count = 0;  // The step of the latest counted report.
    Position last_at;
  };

  void begin(Series& series, const Reading& reading);
  StepUnit unit_for(Series& series, const Reading& reading);
  Point& send(Series& series, const std::string& name, const Kept& reading);
  double resumed_count(const std::string& name, const Series& series) const;
  std::optional<double> earlier_last_step(const std::string& name) const;

  StreamContext context_;
  std::map<std::string, Series> series_;
  std::size_t kept_ = 0;  // The number of kept readings, over all series.
  std::vector<Point> points_;
  std::set<std::string> warned_;
  Strings warnings_;
};

}  // namespace assay
