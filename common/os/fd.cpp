#include "common/os/fd.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "common/base/error.hpp"

namespace assay {

void open_pipe(Fd& reader, Fd& writer) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("create a pipe");
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

bool read_exactly(int fd, std::span<char> bytes) {
  while (!bytes.empty()) {
    const std::size_t size = read_some(fd, bytes).size();
    if (size == 0) return false;
    bytes = bytes.subspan(size);
  }
  return true;
}

std::string_view read_some(int fd, std::span<char> buffer) {
  const ssize_t size = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()));
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::vector<bool> wait_readable(const std::vector<int>& fds,
                                std::optional<Clock::time_point> until) {
  std::vector<pollfd> watched;
  watched.reserve(fds.size());
  for (const int fd : fds) watched.push_back({.fd = fd, .events = POLLIN});
  Duration::rep timeout_ms = -1;
  if (until) {
    const Duration left = std::chrono::ceil<Duration>(*until - Clock::now());
    timeout_ms = std::clamp<Duration::rep>(left.count(), 0, INT_MAX);
  }
  if (::poll(watched.data(), watched.size(), static_cast<int>(timeout_ms)) < 0 && errno != EINTR) {
    throw_errno("wait for events");
  }
  std::vector<bool> ready;
  ready.reserve(fds.size());
  for (const pollfd& entry : watched) ready.push_back(entry.revents != 0);
  return ready;
}

Wakeup::Wakeup() : fd_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!fd_) throw_errno("create an event descriptor");
}

void Wakeup::notify() const { ::eventfd_write(fd_.get(), 1); }

void Wakeup::clear() const {
  eventfd_t count = 0;
  ::eventfd_read(fd_.get(), &count);
}

namespace {

std::optional<rlimit> inherited_limit;  // NOLINT(*-non-const-global-variables)

}  // namespace

void allow_many_descriptors() {
  rlimit limit{};
  if (inherited_limit || ::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  inherited_limit = limit;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void restore_descriptor_limit() {
  if (inherited_limit) ::setrlimit(RLIMIT_NOFILE, &*inherited_limit);
}

}  // namespace assay
