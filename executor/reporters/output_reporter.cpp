#include "executor/reporters/output_reporter.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"

namespace assay::executor {
namespace {

// Batches rows, and lets a trial that keeps a metrics.csv of its own create it first.
constexpr Duration kFlushDelay(200);

}  // namespace

OutputReporter::OutputReporter(const std::string& folder, const RunSpec& run, bool continues,
                               Log log)
    : trial_(run.trial),
      is_rank_(run.resources.is_distributed),
      log_(std::move(log)),
      own_folder_(is_rank_ ? resolve_path(folder, layout::rank_folder(run.rank)) : folder),
      stream_(run.number > run.failed_attempt + 1),
      scanner_(run.metrics, stream_),
      table_(resolve_path(own_folder_, layout::kMetrics), continues) {
  if (is_rank_) make_folder(own_folder_);
  outputs_[resolve_path(own_folder_, layout::kOutput)];
  if (run.rank == run.resources.lead_rank) outputs_[resolve_path(folder, layout::kOutput)];
  for (auto& [path, file] : outputs_) file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
}

template <class Write>
void OutputReporter::try_write(const Write& write) {
  try {
    write();
  } catch (const Error& failure) {
    if (!write_failure_) log_.warn(fmt::format("trial {}: {}", trial_, failure.what()));
    write_failure_ = failure.what();
  }
}

void OutputReporter::consume(Channel channel, std::string_view bytes) {
  if (bytes.empty()) return;
  try_write([&] {
    for (const auto& [path, file] : outputs_) {
      if (!write_all(file.get(), bytes)) throw_errno("write", path);
    }
  });
  scanner_.feed(channel, bytes);
  collect();
}

void OutputReporter::finish(bool succeeded) {
  scanner_.finish(succeeded);
  collect();
  try_write([&] { table_.finish(); });
  next_flush_.reset();
}

void OutputReporter::collect() {
  for (const std::string& warning : stream_.take_warnings()) {
    log_.warn(fmt::format("trial {}: {}", trial_, warning));
    warnings_.push_back(warning);
  }
  for (Point& point : stream_.take_points()) {
    try_write([&] { table_.add(point); });
    points_.push_back(std::move(point));
    if (!next_flush_) next_flush_ = Clock::now() + kFlushDelay;
  }
}

std::vector<Point> OutputReporter::take_points() {
  if (next_flush_ && Clock::now() >= *next_flush_) {
    next_flush_.reset();
    try_write([&] { table_.flush(); });
  }
  return std::exchange(points_, {});
}

}  // namespace assay::executor
