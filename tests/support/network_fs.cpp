// Preloaded, this makes every file lock fail as on an NFS mount without a lock daemon, which a
// test cannot stage for real.
#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdarg>
#include <initializer_list>

namespace {

int forward(int fd, int command, va_list rest) {
  // The numbers are the F_OFD_ locks, which glibc 2.17 has no names for.
  for (const int lock : {F_GETLK, F_SETLK, F_SETLKW, 36, 37, 38}) {
    if (command != lock) continue;
    errno = ENOLCK;
    return -1;
  }
  return reinterpret_cast<int (*)(int, int, ...)>(::dlsym(RTLD_NEXT, "fcntl"))(fd, command,
                                                                               va_arg(rest, void*));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fcntl(int fd, int command, ...) {
  va_list rest;
  va_start(rest, command);
  const int result = forward(fd, command, rest);
  va_end(rest);
  return result;
}

extern "C" int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
