#pragma once

#include <optional>
#include <string>

#include "common/model/messages.hpp"
#include "driver/recovery/ownership.hpp"
#include "driver/study/definition.hpp"
#include "driver/view/study_view.hpp"

// This file is how commands reach a study that they do not own.
namespace assay {

// Sends the request to the study's driver. Returns nullopt if there is no live driver, and throws
// Error if the driver does not answer. With `presume_dead`, a driver on another host counts as
// dead.
std::optional<Reply> ask_driver(const std::string& study_dir, const Request& request,
                                bool presume_dead = false);

// Records the request for the next driver of a study that has none, and starts nothing.
Reply record_request(const std::string& dir, const Request& request, bool take_over = false);

// A driver may take this long to end, once its trials have ended.
inline constexpr Duration kTimeToWindUp = std::chrono::minutes(3);

// Waits for the study's driver to end. Returns false if it is still there at `until`.
bool await_no_owner(const std::string& study_dir, Clock::time_point until);

// Opens the store without asking a driver, which may be hung. On a network file system, records
// that never change are reliable, and the rest only if no driver is alive.
Store open_unowned_store(const std::string& study_dir);

// Returns the definition that the study last ran under.
Definition stored_definition(const std::string& study_dir);

// A study as it was at one moment, whether or not it runs. Throws Error.
class StudyReader {
 public:
  explicit StudyReader(std::string dir);

  StudyView view();
  Store& store() { return store_; }
  const Definition& definition() const { return definition_; }

 private:
  Store open_store();

  std::string dir_;
  std::optional<Owner> owner_;
  Store store_;
  Definition definition_;
};

}  // namespace assay
