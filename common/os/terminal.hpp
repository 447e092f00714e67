#pragma once

#include <termios.h>

#include <optional>

#include "common/os/fd.hpp"

namespace assay {

// Opens a terminal that passes bytes on as they were written, and returns its modes. Where no
// terminal can be had it opens a pipe, and returns nothing. Throws Error.
std::optional<termios> open_terminal(Fd& reader, Fd& writer);

}  // namespace assay
