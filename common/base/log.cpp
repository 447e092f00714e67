#include "common/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace assay {
namespace {

constexpr std::size_t kLongestEntry = 8192;

}  // namespace

Log::Log(const std::string& path) {
  try {
    logger_ = std::make_shared<spdlog::logger>(
        "assay", std::make_shared<spdlog::sinks::basic_file_sink_mt>(path));
  } catch (const spdlog::spdlog_ex& failure) {
    throw Error(failure.what());
  }
  logger_->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  logger_->flush_on(spdlog::level::info);
  logger_->set_error_handler([](const std::string&) {});
}

void Log::info(std::string_view text) const {
  logger_->log(spdlog::level::info, printable(text, kLongestEntry));
}

void Log::warn(std::string_view text) const {
  logger_->log(spdlog::level::warn, printable(text, kLongestEntry));
}

}  // namespace assay
