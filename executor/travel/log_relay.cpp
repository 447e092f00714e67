#include "executor/travel/log_relay.hpp"

#include "common/model/layout.hpp"
#include "common/os/files.hpp"

namespace assay::executor {

LogRelay::LogRelay(const Journey& journey)
    : path_(layout::executor_log(journey.executor)),
      courier_(journey.keys, journey.executor, std::chrono::seconds(2)) {}

void LogRelay::send_news() {
  worker_.run_completions();
  if (worker_.idle()) post();
}

void LogRelay::send_last() {
  for (post(); !worker_.idle(); worker_.run_completions())
    wait_readable({worker_.fd()}, std::nullopt);
}

void LogRelay::post() {
  worker_.post([this] {
    if (file_size(path_) > sent_bytes_)
      failure_of([&] { sent_bytes_ = courier_.send_file(path_, sent_bytes_, {}); });
    return Worker::Completion();
  });
}

}  // namespace assay::executor
