#include "common/formats/series.hpp"

#include "common/base/names.hpp"

namespace assay {
namespace {

constexpr std::string_view kStoredPrefix = "smdebug/reductions/";
constexpr const char* kWordEnds = "_/-.";

std::string below(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + "/" + name;
}

std::optional<Mode> mode_at_start_of(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(kWordEnds));
  if (const Split split = split_of_word(word); split != Split::Unstated)
    return is_held_out(split) ? Mode::Eval : Mode::Train;
  if (is_among(word, "predict prediction")) return Mode::Predict;
  return std::nullopt;
}

Fit::Closeness closeness_of(const std::string& name, const Series& series) {
  const std::string own = series.name();
  if (series.format == Format::OwnTable && own == name) return Fit::Recorded;
  const auto ends_with = [&](const std::string& ending) {
    return ("/" + below(series.root, own)).ends_with("/" + ending) ||
           ("/" + below(series.root, series.long_name())).ends_with("/" + ending);
  };
  if (ends_with("eval_val/" + name)) return Fit::EvalVal;
  if (ends_with("eval/" + name)) return Fit::Eval;
  if (name == own || name == "./" + own || name == series.long_name()) return Fit::Whole;
  if (name == series.tag) return Fit::Tag;
  return ends_with(name) ? Fit::Ending : Fit::None;
}

}  // namespace

std::string Series::name() const { return below(from.folder, tag); }

std::string Series::long_name() const { return below(from.folder, below(from.stem, tag)); }

Series series_for(Provenance from, std::string_view tag) {
  constexpr std::size_t kLongestTag = 200;
  Series series{.from = std::move(from)};
  const auto slash = tag.find('/', kStoredPrefix.size());
  if (tag.starts_with(kStoredPrefix) && slash != std::string_view::npos) {
    const std::string_view label = tag.substr(0, slash).substr(kStoredPrefix.size());
    const bool is_absolute = label.starts_with("abs_");
    if (const auto operation = from_name<Operation>(label.substr(is_absolute ? 4 : 0))) {
      series.stored = {*operation, is_absolute};
      tag.remove_prefix(slash + 1);
    }
  }
  series.tag = printable(tag, kLongestTag);
  return series;
}

Fit fit_of(const std::string& name, const Series& series) {
  return {closeness_of(name, series), series.format};
}

Mode mode_of(const Series& series) {
  const std::string path = below(series.root, series.long_name());
  std::optional<Mode> mode;
  for (const std::string_view part : split(path, '/')) {
    if (const auto said = mode_at_start_of(part)) mode = said;
  }
  return mode.value_or(Mode::Train);
}

std::string_view bare_tag_of(const Series& series) {
  const std::string_view tag = series.tag;
  return mode_at_start_of(tag) ? tag.substr(tag.find_first_of(kWordEnds) + 1) : tag;
}

}  // namespace assay
