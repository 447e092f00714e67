#include "common/os/host.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

#include "common/base/error.hpp"
#include "common/os/files.hpp"
#include "common/os/spawn.hpp"

namespace assay {
namespace {

// Types as statfs(2) gives them.
constexpr std::array<std::uint32_t, 14> kNetworkFileSystems{
    0x6969,      // NFS
    0x0bd00bd0,  // Lustre
    0x47504653,  // GPFS
    0x19830326,  // BeeGFS
    0x00c36400,  // Ceph
    0xaad7aaea,  // PanFS
    0x18031977,  // WekaFS
    0xff534d42,  // CIFS
    0xfe534d42,  // SMB2
    0x5346414f,  // AFS
    0x01161970,  // GFS2
    0x7461636f,  // OCFS2
    0x01021997,  // 9P
    0x65735546,  // FUSE, which may be anything
};

// The lowest CPU quota, in cores, of this process's cgroup and those above it.
std::optional<double> cgroup_quota() {
  std::optional<double> lowest;
  const auto consider = [&](const std::string& text) {
    const auto fields = split(trim(text), ' ');
    const auto quota = parse_float(trim(fields.front()));
    const auto period = parse_float(fields.back());
    if (quota > 0 && period > 0) lowest = std::min(lowest.value_or(INFINITY), *quota / *period);
  };
  const auto read = [](const std::string& path) { return read_file(path).value_or(""); };
  const std::string groups = read("/proc/self/cgroup");
  for (const std::string_view line : split(groups, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() != 3) continue;
    const std::string root = "/sys/fs/cgroup/" + std::string(fields[1]);
    for (std::string group(fields[2]);; group = parent_of(group)) {
      const std::string folder = root + group;
      consider(read(folder + "/cpu.max"));
      consider(read(folder + "/cpu.cfs_quota_us") + " " + read(folder + "/cpu.cfs_period_us"));
      if (group.size() <= 1) break;
    }
  }
  return lowest;
}

}  // namespace

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

Strings host_addresses() {
  Strings addresses;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    if ((entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    const auto* address = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr);
    addresses.emplace_back(::inet_ntop(AF_INET, &address->sin_addr, text.data(), text.size()));
  }
  ::freeifaddrs(first);
  return addresses;
}

std::int64_t allowed_cores() {
  cpu_set_t set;
  const int cores = ::sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
  return std::llround(std::clamp<double>(cgroup_quota().value_or(cores), 1, cores));
}

int free_port() {
  const Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    throw_errno("find a free port");
  }
  return ntohs(address.sin_port);
}

bool is_network_folder(const std::string& folder) {
  if (environment_variable("ASSAY_NETWORK_FS") == "1") return true;
  struct statfs system{};
  if (::statfs(folder.c_str(), &system) == 0 &&
      std::ranges::count(kNetworkFileSystems, static_cast<std::uint32_t>(system.f_type)) > 0) {
    return true;
  }
  struct flock probe{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return ::fcntl(open_file(folder, O_RDONLY).get(), F_GETLK, &probe) != 0;
}

bool is_disk_full(const std::string& folder) {
  struct statfs system{};
  return ::statfs(folder.c_str(), &system) == 0 && system.f_blocks > 0 &&
         (system.f_bavail == 0 || (system.f_files > 0 && system.f_ffree == 0));
}

std::string folder_identity(const std::string& folder) {
  // Not the device number, which differs between the hosts that mount a share. The birth time
  // tells a copy from a deleted original whose inode it got, but shares do not always give one.
  struct statx status{};
  if (::statx(AT_FDCWD, folder.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) {
    throw_errno("inspect", folder);
  }
  std::string identity = std::to_string(status.stx_ino);
  if ((status.stx_mask & STATX_BTIME) != 0 && !is_network_folder(folder)) {
    identity += "-" + std::to_string(status.stx_btime.tv_sec) + "." +
                std::to_string(status.stx_btime.tv_nsec);
  }
  return identity;
}

bool is_same_folder(const std::string& folder, const std::string& identity) {
  const std::string own = folder_identity(folder);
  return own == identity || own.starts_with(identity + "-") || identity.starts_with(own + "-");
}

}  // namespace assay
