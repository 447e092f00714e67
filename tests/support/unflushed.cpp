// A trial that prints a metric through C's buffered stdout, never flushes, and never exits.
#include <unistd.h>

#include <cstdio>

int main() {
  std::printf("step=1 loss=%g\n", 0.25);
  ::pause();
}
