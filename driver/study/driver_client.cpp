#include "driver/study/driver_client.hpp"

#include <fmt/format.h>

#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "common/os/host.hpp"
#include "common/wire/codec.hpp"
#include "common/wire/sockets.hpp"
#include "driver/exports/copies.hpp"
#include "driver/study/deriving.hpp"
#include "driver/study/owned_study.hpp"
#include "driver/study/store_copy_service.hpp"

namespace assay {
namespace {

using Link = ClientSocket::Link;

constexpr Duration kPatience(20'000);
constexpr Duration kTimeToConnect(3000);
constexpr Duration kPauseBeforeRetry(50);  // A driver that is starting or ending gives no sign.

// Waits for a reply for as long as the link stays in `state`.
std::optional<Reply> await_reply(ClientSocket& socket, Link state, Clock::time_point until) {
  while (socket.link() == state && Clock::now() < until) {
    if (!socket.has_input()) wait_readable({socket.fd(), socket.link_fd()}, until);
    socket.follow_link();
    if (const auto message = socket.receive()) {
      if (const auto* reply = std::get_if<Reply>(&message->body)) return *reply;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reply> ask_driver(const std::string& study_dir, const Request& request,
                                bool presume_dead) {
  const Clock::time_point until = Clock::now() + kPatience;
  bool sent = false;
  for (std::size_t turn = 0; const auto owner = find_owner(study_dir); ++turn) {
    if (presume_dead && owner->liveness == Liveness::Unknown) break;
    const auto address = read_address(study_dir);
    const Strings endpoints = address ? address->reachable_from_here() : Strings();
    if (Clock::now() >= until || (address && endpoints.empty())) {
      throw Error(fmt::format(
          "the study's driver, {}, does not answer. If it is suspended, continue it; if it is "
          "on another host, run this there. trials.csv and result.json can always be read",
          owner->describe()));
    }
    const auto keys = read_keys(study_dir);
    if (address && keys && !sent) {
      if (address->protocol != kProtocolVersion) throw WrongVersion(address->protocol);
      ClientSocket socket(*keys, "command-" + random_token());
      socket.connect(endpoints[turn % endpoints.size()]);
      await_reply(socket, Link::Connecting, Clock::now() + kTimeToConnect);
      // The request is sent only once, since a second `add` would add another trial.
      sent = socket.link() == Link::Up;
      if (sent) socket.send({.epoch = address->epoch, .body = request});
      if (auto reply = await_reply(socket, Link::Up, until)) return reply;
    }
    wait_readable({}, Clock::now() + kPauseBeforeRetry);
  }
  return std::nullopt;
}

Reply record_request(const std::string& dir, const Request& request, bool take_over) {
  OwnedStudy study(dir, stored_definition(dir),
                   {.take_over = take_over, .search = false, .keeps_snapshot = true});
  const Progress before = study.store().progress();
  StudyMachine& machine = study.resume();
  Reply reply = machine.on_request(request);
  if (!reply.ok || reply.trials.empty()) return reply;

  if (request.verb == Verb::Stop && !machine.trials()[reply.trials.front()].is_done)
    reply.text = fmt::format(
        "no driver is running, so trial {} may still be training. The stop waits for the next "
        "`assay run`, and `assay clean` ends it now",
        reply.trials.front());
  Changes changes = machine.take_records().changes.value_or(Changes{});
  const bool owes_more = changes.progress.total > before.total ||
                         changes.progress.cut_trials > before.cut_trials ||
                         std::ranges::count(changes.progress.doubts, "unjudged", &Doubt::kind) > 0;
  const bool is_discard = request.verb == Verb::Discard || request.verb == Verb::Restore;
  const bool reopened = before.state == StudyState::Finished && request.verb != Verb::Stop &&
                        (!is_discard || owes_more);
  changes.progress.state = reopened ? StudyState::Interrupted : before.state;
  changes.progress.note = !reopened    ? before.note
                          : is_discard ? "there is more to run after `assay discard`"
                                       : "trials were queued after it finished";
  study.commit(changes);
  for (const Outcome& trial : changes.outcomes) {
    for (const RunOutcome& run : trial.runs) {
      if (run.is_done()) export_run(study.view(), trial, run);
    }
  }
  export_study(study.view());
  return reply;
}

bool await_no_owner(const std::string& study_dir, Clock::time_point until) {
  const auto first = find_owner(study_dir);
  if (first && first->liveness == Liveness::Alive) return await_end(first->process, until);
  while (find_owner(study_dir)) {
    if (Clock::now() >= until) return false;
    wait_readable({}, Clock::now() + kPauseBeforeRetry);
  }
  return true;
}

Store open_unowned_store(const std::string& study_dir) {
  return is_network_folder(study_dir) ? Store::open_copy(resolve_path(study_dir, layout::kStore))
                                      : Store::open_to_read(study_dir);
}

Definition stored_definition(const std::string& study_dir) {
  return define_stored(study_dir, open_unowned_store(study_dir).latest_revision());
}

StudyReader::StudyReader(std::string dir)
    : dir_(std::move(dir)),
      store_(open_store()),
      definition_(define_stored(dir_, store_.latest_revision())) {
  if (store_.progress().is_derived) return;
  if (!store_.is_copy()) store_ = store_.private_copy();
  derive_migrated(dir_, store_, definition_);
}

Store StudyReader::open_store() {
  while (true) {
    owner_ = find_owner(dir_);
    if (owner_ && !shares_locks(dir_, owner_)) {
      auto scratch = std::make_shared<const ScratchFolder>(temporary_folder());
      const auto ask = [&](const Request& request) { return ask_driver(dir_, request); };
      if (fetch_store_copy(ask, resolve_path(scratch->path(), layout::kStore)))
        return Store::adopt_copy(std::move(scratch), resolve_path(dir_, layout::kStore));
      continue;
    }
    Store store = open_unowned_store(dir_);
    // A driver that has come meanwhile may have written while the store was copied.
    if (owner_ || !store.is_copy() || !find_owner(dir_)) return store;
  }
}

StudyView StudyReader::view() {
  StudyView study = view_of(dir_, store_, definition_.spec,
                            owner_ ? std::optional(owner_->process) : std::nullopt);
  if (owner_) study.driver_job = owner_->job;
  return study;
}

}  // namespace assay
