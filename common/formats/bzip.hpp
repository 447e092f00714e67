#pragma once

#include <memory>
#include <string>

#include "common/formats/parser.hpp"

namespace assay {

// Unpacks what it is fed, and feeds that to `inner`.
std::unique_ptr<Parser> make_bzip_parser(std::unique_ptr<Parser> inner);

// Replaces `to` atomically. Throws Error.
void compress_file(const std::string& from, const std::string& to);

}  // namespace assay
