#include "common/wire/rendezvous.hpp"

#include <zmq.h>

#include <array>

#include "common/base/error.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/space/json.hpp"

namespace assay {
namespace {

constexpr std::size_t kKeyLength = 40;
constexpr std::size_t kLargestFileBytes = 65536;

void generate_pair(std::string& public_key, std::string& secret_key) {
  std::array<char, kKeyLength + 1> public_text{};
  std::array<char, kKeyLength + 1> secret_text{};
  if (zmq_curve_keypair(public_text.data(), secret_text.data()) != 0) {
    throw Error("this ZeroMQ was built without CURVE. Install one that is built with libsodium");
  }
  public_key = public_text.data();
  secret_key = secret_text.data();
}

Value read_document(const std::string& study_dir, const char* name) {
  const auto text = read_file(resolve_path(study_dir, name), kLargestFileBytes);
  return parse_json(text.value_or("")).value_or(Value());
}

}  // namespace

Keys generate_keys(std::string study_id) {
  Keys keys{.study_id = std::move(study_id)};
  generate_pair(keys.driver_public, keys.driver_secret);
  generate_pair(keys.client_public, keys.client_secret);
  return keys;
}

void write_keys(const std::string& study_dir, const Keys& keys) {
  const Map document{{"study", keys.study_id},
                     {"driver_public", keys.driver_public},
                     {"driver_secret", keys.driver_secret},
                     {"client_public", keys.client_public},
                     {"client_secret", keys.client_secret}};
  replace_file(resolve_path(study_dir, layout::kKeys), to_pretty_json(document), Durability::Synced,
               0600);
}

std::optional<Keys> read_keys(const std::string& study_dir) {
  const Value document = read_document(study_dir, layout::kKeys);
  Keys keys{to_text(document["study"]), to_text(document["driver_public"]),
            to_text(document["driver_secret"]), to_text(document["client_public"]),
            to_text(document["client_secret"])};
  for (const auto* key :
       {&keys.driver_public, &keys.driver_secret, &keys.client_public, &keys.client_secret}) {
    std::array<std::uint8_t, 32> raw{};
    if (key->size() != kKeyLength || zmq_z85_decode(raw.data(), key->c_str()) == nullptr) {
      return std::nullopt;
    }
  }
  return keys;
}

Strings DriverAddress::reachable_from_here(const std::string& tunnel) const {
  Strings all = endpoints;
  if (host == host_name() && !is_listed(local_endpoint, all))
    all.insert(all.begin(), local_endpoint);
  if (!tunnel.empty())
    all.insert(all.begin(),
               "ipc://" + status_of(tunnel).value_or(FileStatus{.target = "/"}).target);
  return all;
}

void write_address(const std::string& study_dir, const DriverAddress& address) {
  const Map document{{"protocol", address.protocol},
                     {"epoch", address.epoch},
                     {"folder", folder_identity(study_dir)},
                     {"host", address.host},
                     {"local_endpoint", address.local_endpoint},
                     {"endpoints", address.endpoints}};
  replace_file(resolve_path(study_dir, layout::kDriverAddress), to_pretty_json(document));
}

std::optional<DriverAddress> read_address(const std::string& study_dir) {
  const Value document = read_document(study_dir, layout::kDriverAddress);
  const auto* protocol = document["protocol"].as<std::int64_t>();
  const auto* epoch = document["epoch"].as<std::int64_t>();
  const auto* endpoints = document["endpoints"].as<List>();
  if (protocol == nullptr || epoch == nullptr || endpoints == nullptr) return std::nullopt;
  DriverAddress address{*protocol, *epoch, to_text(document["host"]),
                        to_text(document["local_endpoint"])};
  for (const Value& endpoint : *endpoints) address.endpoints.push_back(to_text(endpoint));
  address.is_copied = !is_same_folder(study_dir, to_text(document["folder"]));
  return address;
}

void remove_address(const std::string& study_dir) {
  remove_tree(resolve_path(study_dir, layout::kDriverAddress));
}

}  // namespace assay
