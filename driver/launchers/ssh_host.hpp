#pragma once

#include <atomic>
#include <string>

#include "common/base/error.hpp"
#include "common/os/run_program.hpp"

namespace assay {

// ssh itself has failed, so nothing is known of what happened on the host.
class NoAnswer : public Error {
 public:
  using Error::Error;
};

// One job's folder on a host, through the user's own `ssh` and templates/ssh-host.sh. Calls block
// until `cancelled` is set, and throw NoAnswer or Error.
struct SshHost {
  std::string name;
  Strings extra;  // These are more words for ssh.
  std::string folder;

  struct Answer {
    std::string word;
    std::string text;
  };

  Strings command(const Strings& options = {}) const;  // It reads a script on its stdin.
  Answer ask(const std::string& verb, const Strings& arguments,
             const std::atomic<bool>& cancelled) const;
  // The folder is private. A bundle arrives in it over stdin, since it holds the study's keys.
  void make_folder(const std::string& bundle, const std::atomic<bool>& cancelled) const;
  // Lets the host reach `address`, a host and a port, for as long as the connection lasts.
  void hold_tunnel(const std::string& address, const std::atomic<bool>& cancelled) const;
};

}  // namespace assay
