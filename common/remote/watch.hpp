#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "common/os/work_queue.hpp"
#include "common/remote/local_copy.hpp"

namespace assay::remote {

inline constexpr Duration kPauseBetweenLooks(5000);

// Updates a local copy on a thread of its own. No call blocks.
class Watch {
 public:
  // It is null if no pattern is remote. Throws Error.
  static std::unique_ptr<Watch> of(const Strings& globs, LocalCopy::Content content,
                                   const Variables& variables);
  Watch(const Strings& globs, LocalCopy::Content content, const Variables& variables);
  ~Watch();

  const LocalCopy& copy() const { return copy_; }

  // Whether the copy holds all that the stores held at that time. If not, they are asked at once.
  // Throws Error once they have refused twice, or have been silent for half an hour.
  bool has_caught_up_with(Clock::time_point time);
  bool has_looked() { return has_caught_up_with(made_at_); }
  // The last look changed one of these, or found it open, so more may follow.
  bool is_unsettled(const Strings& paths) const;

  bool is_cut_off() const;                    // The last look failed.
  std::optional<std::string> take_warning();  // There is one for each outage that lasts.

 private:
  void work();

  LocalCopy copy_;
  const Clock::time_point made_at_ = Clock::now();
  mutable std::mutex mutex_;  // It guards all that follows.
  std::condition_variable changed_;
  bool is_closing_ = false;
  bool is_copying_ = false;
  Clock::time_point wanted_;
  Clock::time_point current_as_of_;
  std::set<std::string> unsettled_;
  int failures_ = 0;  // These two are in a row.
  int refusals_ = 0;
  std::string failure_;
  Clock::time_point failing_since_;
  std::optional<std::string> warning_;
  WorkQueue thread_;
};

}  // namespace assay::remote
