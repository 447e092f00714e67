#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/formats/metric_files.hpp"
#include "common/metrics/point_stream.hpp"
#include "common/model/run_spec.hpp"
#include "executor/reporters/health.hpp"

namespace assay::executor {

// Turns the files that `metrics.files` names into readings, as they grow. Each series goes under
// its own name, and under any declared name that it fits best.
class FileReporter : private MetricFiles::Listener {
 public:
  // With `continues`, what is in the files at first counts as an earlier attempt's.
  FileReporter(Strings globs, std::string folder, const RunSpec& run, bool continues,
               PointStream& points, HealthMonitor& health);

  // These three read a slice at a time. The two that return true once they are done are called
  // until then: before the program starts, and after it has ended.
  bool read_old();
  void read_if_due();
  bool read_last(bool succeeded);
  Clock::time_point next_look() const { return next_look_; }

  // Why an objective that several series fit equally cannot be believed.
  std::optional<std::string> ambiguity() const;
  const Strings& names_seen() const { return names_seen_; }

  // TensorBoard shows it under that name without Assay's help.
  bool is_in_events(const std::string& name) const;

 private:
  // A name that readings go under, and the series that has it for now.
  struct Claim {
    const Series* holder = nullptr;
    std::pair<Fit, bool> strength;  // Between equals, one that this attempt has written to.
    const Series* rival = nullptr;
    double lowest_step = INFINITY;
  };
  struct Route {
    std::vector<std::pair<std::string, Fit>> names;
    std::optional<double> erased_from;
    bool is_fresh = false;
  };

  void take(const Series& series, const Entry& entry) override;
  void erase(const Series& series, double from) override;
  void complain(const std::string& path, const std::string& problem) override;

  bool read(MetricFiles::Stage stage);
  Route& route_of(const Series& series);
  void offer(const std::string& name, Fit fit, const Series& series, Reading reading);

  static std::string describe_tie(const std::string& name, const Claim& claim);

  Strings globs_;
  std::string folder_;
  const RunSpec& run_;
  bool continues_;
  PointStream& points_;
  HealthMonitor& health_;
  MetricFiles files_;
  bool reads_old_ = false;
  bool is_behind_ = false;
  bool has_begun_last_ = false;
  bool has_seen_a_file_ = false;
  Clock::time_point next_look_;
  std::map<std::string, Claim> claims_;
  std::deque<Route> routes_;  // By series.
  Strings names_seen_;
};

}  // namespace assay::executor
