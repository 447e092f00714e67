// raw_peer STUDY_DIR [KEYS_DIR] < BYTES
//
// Sends its input to the study's driver as one message, with the client key from KEYS_DIR, and
// prints what comes of it.
#include <iostream>

#include "common/os/files.hpp"
#include "common/wire/codec.hpp"
#include "common/wire/sockets.hpp"

namespace {

using namespace assay;  // NOLINT(google-build-using-namespace)
using Link = ClientSocket::Link;

std::string exchange(const Strings& folders) {
  Keys keys = read_keys(folders.back()).value_or(Keys{});
  keys.driver_public = read_keys(folders.front()).value_or(Keys{}).driver_public;
  const DriverAddress address = read_address(folders.front()).value_or(DriverAddress{});
  ClientSocket socket(keys, "raw-peer");
  socket.connect(address.local_endpoint);
  socket.send_bytes(read_file("/dev/stdin").value_or(""));
  // Its answer shows that the driver has dealt with the bytes, and still serves.
  socket.send({.epoch = address.epoch, .body = Request{.verb = Verb::Set}});
  while (socket.link() == Link::Connecting || socket.link() == Link::Up) {
    if (!socket.has_input()) wait_readable({socket.fd(), socket.link_fd()}, std::nullopt);
    if (const auto message = socket.receive()) {
      const auto* shutdown = std::get_if<Shutdown>(&message->body);
      return shutdown != nullptr ? shutdown->reason : "still served";
    }
    socket.follow_link();
  }
  return socket.link() == Link::Refused ? "refused" : "disconnected";
}

}  // namespace

int main(int argc, char** argv) {
  return assay::report_failures("raw_peer", [&] {
    std::cout << exchange({argv + 1, argv + argc}) << '\n';
    return 0;
  });
}
