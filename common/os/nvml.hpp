#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

// NVIDIA's management library, which comes with the GPU's driver and is loaded on first use. Where
// it is missing, there are no devices. Calls may block.
namespace assay {

struct GpuProcess {
  pid_t pid = 0;
  unsigned device = 0;
  double bytes = 0;
  double device_bytes = 0;  // The device has this much in all.
};

std::int64_t count_nvidia_gpus();
std::vector<GpuProcess> gpu_processes();

}  // namespace assay
