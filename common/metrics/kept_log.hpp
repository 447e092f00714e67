#pragma once

#include "common/metrics/output_reader.hpp"
#include "common/os/fd.hpp"

// Writes a run's log, which has both channels of all of its attempts. An index beside the log says
// where each attempt and each change of channel begins, so that the log can be read again just as
// it was read live. A log that has only the stdout of one attempt needs no index.
namespace assay {

class LogWriter {
 public:
  // The constructor and both methods throw Error.
  explicit LogWriter(std::string path);
  void begin_attempt(bool resumes);
  void write(Channel channel, std::string_view bytes);

 private:
  void mark(std::string_view word);

  std::string path_;
  Fd file_;
  Fd index_;
  Channel channel_ = Channel::Stdout;
};

struct LogVisitor {
  std::function<void(Channel, std::string_view)> on_bytes;
  // on_attempt is called between attempts, and so not for the first.
  std::function<void(bool resumes)> on_attempt;
};

// Passes the log to `visitor`, from byte `begin` on. Throws Error.
void replay_log(const std::string& path, std::int64_t begin, const LogVisitor& visitor);

// The result of reading a run's output and files.
struct KeptReading {
  std::deque<Point> points;  // No point here supersedes another.
  // The rules that read the points, for the names that had no pinned rule.
  std::vector<SeriesChoice> proposals;
  std::vector<Doubt> doubts;

  void add(std::vector<Point> later);
};

// Reads the log from byte `begin` on. `inspect` is called with each attempt's reader once that
// reader has finished. Throws Error.
KeptReading read_log(const std::string& path, std::int64_t begin, StreamContext context,
                     bool succeeded,
                     const std::function<void(const OutputReader&, PointStream&)>& inspect = {});

}  // namespace assay
