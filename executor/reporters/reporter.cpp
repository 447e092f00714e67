#include "executor/reporters/reporter.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/glob.hpp"

namespace assay::executor {
namespace {

// Batches rows, and lets a trial that keeps a metrics.csv of its own create it first.
constexpr Duration kFlushDelay(200);

bool could_read(const Strings& globs, const std::string& path) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return could_match(glob, path) || could_match(glob, parent_of(path));
  });
}

}  // namespace

Reporter::Reporter(const std::string& folder, const RunSpec& run, bool continues, Strings globs,
                   Log log)
    : run_(run),
      log_(std::move(log)),
      own_folder_(run.resources.is_distributed ? resolve_path(folder, layout::rank_folder(run.rank))
                                               : folder),
      leaves_usual_table_(could_read(globs, resolve_path(own_folder_, layout::kMetrics))),
      stream_(run.number > run.failed_attempt + 1, run.metrics.names, run.last_steps),
      scanner_(run.metrics, stream_),
      health_(run.is_lead() ? run.rules : std::vector<HealthRule>(), Clock::now()),
      table_(
          resolve_path(own_folder_, leaves_usual_table_ ? layout::kSpareMetrics : layout::kMetrics),
          continues) {
  if (run.resources.is_distributed) make_folder(own_folder_);
  outputs_[resolve_path(own_folder_, layout::kOutput)];
  if (run.is_lead()) outputs_[resolve_path(folder, layout::kOutput)];
  for (auto& [path, file] : outputs_) file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (run.is_lead() && run.metrics.writes_events) events_.emplace(folder, run.number, run.params);
  if (!run.metrics.files.empty() && (run.is_lead() || run.resources.averages_ranks))
    files_.emplace(std::move(globs), folder, run, continues, stream_, health_);
}

template <class Write>
void Reporter::try_write(const Write& write) {
  try {
    write();
  } catch (const Error& failure) {
    if (!write_failure_) log_.warn(fmt::format("trial {}: {}", run_.trial, failure.what()));
    write_failure_ = failure.what();
  }
}

void Reporter::consume(Channel channel, std::string_view bytes) {
  if (bytes.empty()) return;
  try_write([&] {
    for (const auto& [path, file] : outputs_) {
      if (!write_all(file.get(), bytes)) throw_errno("write", path);
    }
  });
  health_.note_activity(Clock::now());
  scanner_.feed(channel, bytes);
}

void Reporter::end_output(bool succeeded) { scanner_.finish(succeeded); }

void Reporter::collect() {
  constexpr std::size_t kMostWarnings = 20;
  for (const std::string& warning : stream_.take_warnings()) {
    log_.warn(fmt::format("trial {}: {}", run_.trial, warning));
    if (warnings_.size() < kMostWarnings) warnings_.push_back(warning);
  }
  for (Point& point : stream_.take_points()) {
    try_write([&] { table_.add(point); });
    if (events_ && !(files_ && files_->is_in_events(point.name))) events_->add(point);
    health_.observe(point);
    points_.push_back(std::move(point));
    if (!next_flush_) next_flush_ = Clock::now() + kFlushDelay;
  }
}

std::vector<Point> Reporter::take_points() {
  collect();
  if (next_flush_ && Clock::now() >= *next_flush_) {
    next_flush_.reset();
    try_write([&] { table_.flush(); });
    try_write([&] { events_ ? events_->flush() : void(); });
  }
  return std::exchange(points_, {});
}

void Reporter::finish(Outcome& outcome) {
  collect();
  next_flush_.reset();
  const auto ambiguity = files_ ? files_->ambiguity() : std::nullopt;
  if (ambiguity && outcome.ending == Ending::Exited) {
    outcome.ending = Ending::Failed;
    outcome.detail = *ambiguity;
  }
  try_write([&] { table_.finish(); });
  const bool is_sound = outcome.ending == Ending::Exited || outcome.ending == Ending::Interrupted;
  try_write([&] { events_ ? events_->finish(is_sound) : void(); });

  outcome.names_seen = scanner_.names_seen() + (files_ ? files_->names_seen() : Strings());
  outcome.warnings =
      warnings_ + (outcome.ending == Ending::Exited ? health_.idle_rules() : Strings());
  if (ambiguity && outcome.detail != ambiguity) outcome.warnings.push_back(*ambiguity);
  outcome.owns_metrics_csv =
      !run_.resources.is_distributed &&
      (leaves_usual_table_ ? exists(resolve_path(own_folder_, layout::kMetrics))
                           : table_.displaced());
}

}  // namespace assay::executor
