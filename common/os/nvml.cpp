#include "common/os/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <initializer_list>

namespace assay {
namespace {

// These have the layouts of nvmlMemory_t and nvmlProcessInfo_v2_t.
struct Memory {
  std::uint64_t total = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};
struct Process {
  unsigned pid = 0;
  std::uint64_t bytes = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

constexpr int kSuccess = 0;
constexpr unsigned kMostProcesses = 1024;

class Nvml {
 public:
  Nvml() : library_(::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
    if (call({"nvmlInit_v2"})) call({"nvmlDeviceGetCount_v2"}, &count_);
  }

  unsigned count() const { return count_; }

  // Calls the first of these functions that the library has. False if that fails.
  template <class... Arguments>
  bool call(std::initializer_list<const char*> names, Arguments... arguments) const {
    for (const char* name : names) {
      if (void* function = library_ != nullptr ? ::dlsym(library_, name) : nullptr)
        return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == kSuccess;
    }
    return false;
  }

 private:
  void* library_;
  unsigned count_ = 0;
};

const Nvml& nvml() {
  static const Nvml library;
  return library;
}

}  // namespace

std::int64_t count_nvidia_gpus() { return nvml().count(); }

std::vector<GpuProcess> gpu_processes() {
  std::vector<GpuProcess> found;
  for (unsigned index = 0; index < nvml().count(); ++index) {
    void* device = nullptr;
    Memory memory;
    std::vector<Process> processes(kMostProcesses);
    unsigned count = kMostProcesses;
    if (!nvml().call({"nvmlDeviceGetHandleByIndex_v2"}, index, &device) ||
        !nvml().call(
            {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"},
            device, &count, processes.data()))
      continue;
    nvml().call({"nvmlDeviceGetMemoryInfo"}, device, &memory);
    processes.resize(std::min(count, kMostProcesses));
    for (const Process& process : processes) {
      // Where the driver cannot tell, as on WSL, it gives the largest number.
      if (process.bytes == UINT64_MAX) continue;
      found.push_back({static_cast<pid_t>(process.pid), index, static_cast<double>(process.bytes),
                       static_cast<double>(memory.total)});
    }
  }
  return found;
}

}  // namespace assay
