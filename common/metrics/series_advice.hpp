#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/metrics/series_chooser.hpp"

// What the user is told about the series of a printed name.
namespace assay {

// The one of `mentions`, which are in order, that `metrics.lines` selects with `text`: the first
// after that text, or else the last before it. Nothing if the line lacks the text.
std::optional<std::size_t> select_mention(std::string_view line, std::string_view text,
                                          const std::vector<std::size_t>& positions);

// Such as "validation" or "training batch".
std::string describe(const LineKind& kind);

// Text for `metrics.lines` that selects this series and none of the others, if there is any.
std::optional<std::string> selecting_text(const SeriesChooser& chooser,
                                          const PrintedSeries& series);

// A series has been chosen. `is_whole` if the run was not cut short.
SeriesNote note_on(const SeriesChooser& chooser, std::string_view step_word, bool is_whole);

// The name was printed, but only in series that the study does not read.
std::string explain_unchosen(const SeriesChooser& chooser);

// As a key or a value in a study file.
std::string yaml_text(std::string_view text);

}  // namespace assay
