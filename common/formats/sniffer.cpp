#include <algorithm>
#include <utility>

#include "common/base/encoding.hpp"
#include "common/base/entry.hpp"
#include "common/base/error.hpp"
#include "common/formats/bzip.hpp"
#include "common/formats/parser.hpp"
#include "common/formats/records.hpp"

namespace assay {
namespace {

constexpr std::size_t kLookAheadBytes = 4096;

class Sniffer : public Parser {
 public:
  Sniffer(ParserContext context, bool may_be_compressed)
      : context_(std::move(context)), may_be_compressed_(may_be_compressed) {}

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
    if (may_be_compressed_ && held_.starts_with("BZh") && contains(held_.substr(0, 10), "1AY&SY"))
      return make_bzip_parser(std::make_unique<Sniffer>(context_, false));
    return parser_for(held_, false);
  }

  std::unique_ptr<Parser> parser_for(std::string_view opening, bool is_text) const {
    for (const FormatEntry& format : format_entries()) {
      if (format.is_text == is_text && format.recognizes(opening, context_))
        return format.make(context_);
    }
    return nullptr;
  }

  std::unique_ptr<Parser> text_parser(std::string_view opening) const {
    if (opening.starts_with("PK\3\4"))
      throw Error("this is a ZIP archive. If it is a spreadsheet, save it as CSV");
    if (opening.starts_with("\x1f\x8b"))
      throw Error("this is compressed with gzip. Unpack it first");
    if (std::ranges::any_of(opening, [](char c) { return static_cast<unsigned char>(c) < '\a'; }))
      refuse();
    return parser_for(trim(opening), true);
  }

  [[noreturn]] static void refuse() {
    throw Error(
        "this is not a file of metrics. Those are TensorBoard events, CSV, JSON or JSON Lines");
  }

  ParserContext context_;
  bool may_be_compressed_;
  std::string held_;
  const char* encoding_ = nullptr;
  std::unique_ptr<Parser> parser_;
};

}  // namespace

const std::vector<FormatEntry>& format_entries() {
  static const std::vector entries{
      ASSAY_ENTRY(FormatEntry, events_entry), ASSAY_ENTRY(FormatEntry, mlflow_entry),
      ASSAY_ENTRY(FormatEntry, json_entry),
      ASSAY_ENTRY(FormatEntry, csv_entry),  // Last, since it takes any text.
  };
  return entries;
}

std::unique_ptr<Parser> make_parser(const ParserContext& context) {
  return std::make_unique<Sniffer>(context, true);
}

}  // namespace assay
