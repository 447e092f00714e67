#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace assay {

// Something went wrong that the user can understand from the message. Commands exit with 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line or the study file is wrong. Commands exit with 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Whether a message, Assay's or a trial's last, says that the host lacks disk space, processes or
// descriptors. No trial is to blame for that.
bool tells_of_host_fault(std::string_view message);

// The message of the Error that `work` throws, if it does.
template <class Work>
std::optional<std::string> failure_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& failure) {
    return failure.what();
  }
}

enum ExitStatus { kExitDone = 0, kExitFailed = 1, kExitUsage = 2, kExitInterrupted = 130 };

// Runs a program's body. An exception becomes a line on stderr and the exit status that it calls
// for.
int report_failures(std::string_view program, const std::function<int()>& body) noexcept;

// What `error_number` means, followed by the usual remedy if there is one.
std::string describe_errno(int error_number);

// Throws "cannot <action> <subject>: <cause>" for the current errno.
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject = {});

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace assay

// On in releases too: a driver that stops is recovered, one that carries on may store nonsense.
#define ASSAY_ASSERT(condition) \
  ((condition) ? void(0) : ::assay::assertion_failed(#condition, __FILE__, __LINE__))
