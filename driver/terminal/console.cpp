#include "driver/terminal/console.hpp"

#include "common/base/text.hpp"
#include "common/os/fd.hpp"

namespace assay {
namespace {

bool are_events_wanted = false;

}  // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw_errno("write the output");
}

void tell(std::string_view text) {
  write_all(STDERR_FILENO, text);
  if (!trim(text).empty())
    write_all(STDOUT_FILENO,
              event_line("message",
                         {{"text", std::string(text.substr(0, text.find_last_not_of('\n') + 1))}}));
}

void start_events() { are_events_wanted = true; }
bool has_events() { return are_events_wanted; }

std::string event_line(const char* kind, Map fields) {
  fields.insert(fields.begin(), {"event", kind});
  return are_events_wanted ? to_json(fields) + "\n" : "";
}

}  // namespace assay
