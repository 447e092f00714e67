#pragma once

#include <cstdint>
#include <string>

#include "common/base/text.hpp"

namespace assay {

std::string host_name();

// The IPv4 addresses of the interfaces that are up, without loopback.
Strings host_addresses();

// The cores that this process may use, by its affinity and its cgroup's quota.
std::int64_t allowed_cores();

// A TCP port that nothing listens on at this moment.
int free_port();

// Whether `folder` is on a network file system, or on one whose locks do not work.
bool is_network_folder(const std::string& folder);

bool is_disk_full(const std::string& folder);

// Stays the same when a folder is renamed, and differs for a copy.
std::string folder_identity(const std::string& folder);
bool is_same_folder(const std::string& folder, const std::string& identity);

}  // namespace assay
