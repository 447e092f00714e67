#pragma once

#include <optional>
#include <string>

#include "common/model/messages.hpp"
#include "driver/study/definition.hpp"
#include "driver/view/study_view.hpp"

// How commands reach a study that they do not own.
namespace assay {

// Nothing if the study has no live driver. Throws Error if it has one that does not answer.
// With `presume_dead`, one on another host counts as none.
std::optional<Reply> ask_driver(const std::string& study_dir, const Request& request,
                                bool presume_dead = false);

// For a study without a driver: records the request for the next one, and starts nothing.
Reply record_request(const std::string& dir, const Request& request, bool take_over = false);

// How long a driver may take to end, once its trials have.
inline constexpr Duration kTimeToWindUp = std::chrono::minutes(3);

// False if the study's driver is still there at `until`.
bool await_no_owner(const std::string& study_dir, Clock::time_point until);

// Opens the store without asking a driver, which may be hung. On a network file system, what never
// changes can be relied on, and the rest only if no driver is alive.
Store open_unowned_store(const std::string& study_dir);

// The definition that the study last ran under.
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
  std::optional<ProcessIdentity> driver_;
  Store store_;
  Definition definition_;
};

}  // namespace assay
