#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/duration.hpp"
#include "common/model/curve.hpp"
#include "common/os/fd.hpp"

// A run's points are written in its folder as they come, numbered across its attempts. A checkpoint
// may be ahead of what the driver has recorded, and the next attempt then sends the rest from here.
namespace assay::executor {

struct JournalTail {
  std::vector<Point> points;  // Those that the driver lacks.
  bool is_closed = false;  // The last attempt was followed to its end, so nothing can be missing.
};

// `recorded` is how many of the run's points the driver has had. Throws Error.
JournalTail read_journal(const std::string& path, std::int64_t recorded);

class Journal {
 public:
  // Its first point gets `next_number`.
  Journal(std::string path, std::int64_t next_number)
      : path_(std::move(path)), next_number_(next_number) {}

  void add(const Point& point);

  // These two throw Error. An attempt that has only just begun is spared the file for now.
  void flush();
  void finish(bool is_closed, bool may_be_continued);

 private:
  void write();

  std::string path_;
  std::int64_t next_number_;
  Clock::time_point started_ = Clock::now();
  std::string unwritten_;
  Fd file_;
};

}  // namespace assay::executor
