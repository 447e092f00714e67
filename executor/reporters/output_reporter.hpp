#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/log.hpp"
#include "common/metrics/metrics_table.hpp"
#include "common/metrics/output_scanner.hpp"
#include "common/os/fd.hpp"

namespace assay::executor {

// Turns one attempt's output into its output.log, its metrics.csv and points for the driver.
// Points keep flowing if the files cannot be written.
class OutputReporter {
 public:
  // Throws Error if the log cannot be opened.
  OutputReporter(const std::string& folder, const RunSpec& run, bool continues, Log log);

  void consume(Channel channel, std::string_view bytes);
  void finish(bool succeeded);

  // Also brings metrics.csv up to date if next_flush() has come.
  std::vector<Point> take_points();
  std::optional<Clock::time_point> next_flush() const { return next_flush_; }

  const Strings& names_seen() const { return scanner_.names_seen(); }
  const Strings& warnings() const { return warnings_; }
  const std::string& last_error_line() const { return scanner_.last_line(Channel::Stderr); }
  const std::optional<std::string>& write_failure() const { return write_failure_; }
  bool is_table_displaced() const { return !is_rank_ && table_.displaced(); }

 private:
  void collect();
  template <class Write>
  void try_write(const Write& write);

  TrialId trial_;
  bool is_rank_;
  Log log_;
  std::string own_folder_;             // The rank's, or the run's if it has no ranks.
  std::map<std::string, Fd> outputs_;  // By path.
  PointStream stream_;
  OutputScanner scanner_;
  MetricsTable table_;
  std::vector<Point> points_;
  Strings warnings_;
  std::optional<Clock::time_point> next_flush_;
  std::optional<std::string> write_failure_;
};

}  // namespace assay::executor
