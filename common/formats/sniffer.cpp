#include <algorithm>
#include <utility>

#include "common/base/encoding.hpp"
#include "common/base/error.hpp"
#include "common/formats/bzip.hpp"
#include "common/formats/parser.hpp"
#include "common/formats/records.hpp"

namespace assay {
namespace {

constexpr std::size_t kLookAheadBytes = 4096;

class Sniffer : public Parser {
 public:
  Sniffer(ParserContext context, bool may_be_packed)
      : context_(std::move(context)), may_be_packed_(may_be_packed) {}

  void feed(std::string_view bytes) override {
    if (parser_ && encoding_ == nullptr) return parser_->feed(bytes);
    held_ += bytes;
    if (parser_ || trim(held_).size() >= kRecordHeaderBytes || held_.size() > kLookAheadBytes)
      pass_on();
  }

  bool finish() override {
    pass_on();
    return parser_->finish() && held_.empty();
  }

 private:
  void pass_on() {
    if (!parser_) parser_ = binary_parser();
    if (!parser_) encoding_ = wide_encoding(held_);
    const std::string text =
        encoding_ != nullptr ? take_as_utf8(held_, encoding_) : std::exchange(held_, {});
    std::string_view rest = text;
    if (!parser_) {
      while (rest.starts_with(kUtf8Mark)) rest.remove_prefix(kUtf8Mark.size());
      parser_ = text_parser(rest.substr(0, kLookAheadBytes));
    }
    parser_->feed(rest);
    if (held_.size() > 3) refuse();  // More than part of a character.
  }

  std::unique_ptr<Parser> binary_parser() const {
    if (may_be_packed_ && held_.starts_with("BZh") && contains(held_.substr(0, 10), "1AY&SY"))
      return make_bzip_parser(std::make_unique<Sniffer>(context_, false));
    const bool has_events = starts_with_record(held_) || contains(context_.file_name, "tfevents");
    return has_events ? make_event_parser(context_) : nullptr;
  }

  std::unique_ptr<Parser> text_parser(std::string_view opening) const {
    if (opening.starts_with("PK\3\4"))
      throw Error("this is a ZIP archive. If it is a spreadsheet, save it as CSV");
    if (opening.starts_with("\x1f\x8b"))
      throw Error("this is compressed with gzip. Unpack it first");
    if (std::ranges::any_of(opening, [](char c) { return static_cast<unsigned char>(c) < '\a'; }))
      refuse();
    opening = trim(opening);
    const bool is_list = opening.starts_with('[') &&
                         (opening.size() == 1 || is_one_of(trim(opening.substr(1))[0], "{]"));
    const bool is_json =
        opening.starts_with('{') || is_list || contains(context_.file_name, ".json");
    return is_json ? make_json_parser(context_) : make_csv_parser(context_);
  }

  [[noreturn]] static void refuse() {
    throw Error(
        "this is not a file of metrics. Those are TensorBoard events, CSV, JSON or JSON Lines");
  }

  ParserContext context_;
  bool may_be_packed_;
  std::string held_;
  const char* encoding_ = nullptr;
  std::unique_ptr<Parser> parser_;
};

}  // namespace

std::unique_ptr<Parser> make_parser(const ParserContext& context) {
  return std::make_unique<Sniffer>(context, true);
}

}  // namespace assay
