#include "executor/staging/log_relay.hpp"

#include "common/model/layout.hpp"
#include "common/os/files.hpp"

namespace assay::executor {

LogRelay::LogRelay(const StagingOptions& staging)
    : path_(layout::executor_log(staging.executor)),
      files_(staging.keys, staging.executor, std::chrono::seconds(2), staging.tunnel) {}

void LogRelay::send_news() {
  queue_.run_completions();
  if (queue_.idle()) post();
}

void LogRelay::send_last() {
  for (post(); !queue_.idle(); queue_.run_completions()) wait_readable({queue_.fd()}, std::nullopt);
}

void LogRelay::post() {
  queue_.post([this] {
    if (file_size(path_) > sent_bytes_)
      failure_of([&] { sent_bytes_ = files_.send_file(path_, sent_bytes_, {}); });
    return WorkQueue::Completion();
  });
}

}  // namespace assay::executor
