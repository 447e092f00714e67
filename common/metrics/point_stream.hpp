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
#include "common/space/value.hpp"

namespace assay {

inline constexpr std::size_t kMostMetrics = 1000;

struct Reading {
  std::string name;
  double value = 0;
  Position at;
  Source source = Source::Text;
  // Its unit is not in question: the user has named the step, or the source has only one.
  bool has_named_step = false;
  // Where it stands for a study with fixed units. Absent if `at` serves such a study too.
  std::optional<Position> basic_at;
  std::optional<double> erases_from;  // Its source has restarted at this step.
  bool is_old = false;                // An earlier attempt left it, and may have reported it.
  PointRole role = PointRole::Report;
  double scale = 1;  // See SeriesKind.

  // These are for a source that has several series to choose from.
  std::optional<std::int64_t> preference;
  bool starts_series = false;  // What came before it belongs to a lesser series.
  bool is_provisional = false;
};

// What an attempt knows of its study and of the run's earlier attempts.
struct StreamContext {
  bool continues = false;        // The run may have points from an earlier attempt.
  bool resumes = false;          // It has checkpoints too, so its reports go on from those points.
  bool has_fixed_units = false;  // See MetricsSpec.
  Strings declared;              // There is always room for these metrics.
  Map last_steps;                // See RunSpec.
  std::vector<SeriesChoice> choices;
};

// Merges one attempt's readings into points. It finds each metric's unit of steps, keeps each
// metric to its best source, and says what a point supersedes.
class PointStream {
 public:
  explicit PointStream(StreamContext context = {}) : context_(std::move(context)) {}

  void add(const Reading& reading);
  // What the trial gave as its result. It stands at the metric's last step.
  void add_final(const std::string& name, double value, PointRole role);

  // In this attempt or an earlier one.
  std::optional<double> last_step_of(const std::string& name) const;
  bool has(const std::string& name) const { return series_.contains(name); }
  std::optional<Source> source_of(const std::string& name) const;
  // The word that names its steps, if they have one.
  std::string_view step_word_of(const std::string& name) const;

  // Series below this preference are not the ones that the study reads.
  std::optional<std::int64_t> least_preference(std::string_view name, Source source) const;
  bool has_fixed_units() const { return context_.has_fixed_units; }
  bool resumes() const { return context_.resumes; }

  // Warns if the study's fixed units keep the metric from a better one.
  void review_unit(const std::string& name);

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
    std::optional<SeriesKind> kind;  // Of a declared name's series that was chosen among others.
    double scale = 1;
    UnitChooser units;
    StepUnit unit = StepUnit::Report;
    StepUnit best_unit = StepUnit::Report;  // That it has had.
    std::vector<Kept> kept;                 // To be sent again if the unit changes.
    std::optional<double> lowest_step;
    double first_step = 0;
    double last_step = 0;
    double count = 0;  // The step of its latest counted report.
    Position first_at;
    Position last_at;
    bool is_old = false;
  };

  void begin(Series& series, const Reading& reading);
  void keep(Series& series, const Reading& reading, double value);
  void send_again(Series& series, const std::string& name);
  Point& send(Series& series, const std::string& name, const Kept& reading);
  double resumed_count(const std::string& name, const Series& series) const;
  std::optional<double> earlier_last_step(const std::string& name) const;

  StreamContext context_;
  std::map<std::string, Series> series_;
  std::size_t kept_ = 0;  // Over all series.
  std::vector<Point> points_;
  std::set<std::string> warned_;
  Strings warnings_;
};

}  // namespace assay
