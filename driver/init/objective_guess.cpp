#include "driver/init/objective_guess.hpp"

#include <algorithm>

namespace assay::init {
namespace {

constexpr std::string_view kLosses =
    "loss logloss mlogloss error merror err rmse rmsle mse mae mape l1 l2 perplexity ppl wer cer "
    "nll fid cost regret";
constexpr std::string_view kScores =
    "acc accuracy auc auroc aucpr f1 precision recall map ap iou miou dice bleu rouge reward rew "
    "return "
    "score r2 ndcg mrr psnr ssim top1 top mcc kappa";
// These are settings, timings and spreads, whatever else their names hold.
constexpr std::string_view kNoResults =
    "lr rate time runtime second seconds sec eta fps len length std weight coef scale decay norm "
    "size num "
    "params seed memory mem momentum dropout total_steps remaining";
constexpr std::size_t kMostOthers = 5;

// Unlike has_part_among(), this also knows parts with a digit, such as `f1`.
bool has_word(const std::string& name, std::string_view words) {
  std::string spaced = name;
  std::ranges::replace_if(spaced, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  return has_part_among(name, words) ||
         std::ranges::any_of(split(spaced, ' '),
                             [&](std::string_view word) { return is_among(word, words); });
}

std::optional<Direction> direction_of(const std::string& name) {
  const bool is_loss = has_word(name, kLosses);
  if (is_loss && has_word(name, "neg"))
    return Direction::Maximize;  // As scikit-learn scores a loss.
  if (is_loss) return Direction::Minimize;
  return has_word(name, kScores) ? std::optional(Direction::Maximize) : std::nullopt;
}

std::optional<ObjectiveGuess> weigh(const SeriesListing& series) {
  const auto direction = direction_of(series.name);
  const bool is_setting =
      has_word(series.name, kNoResults) && !has_word(series.name, "error success");
  // A number that is printed once and has no telling name is most likely a setting.
  if (!series.is_chosen || is_setting ||
      (!direction && series.points < 2 && !is_held_out(split_of_name(series.name))))
    return std::nullopt;
  constexpr std::array kSplitMerits{1, 0, 2, 3};  // By Split.
  const bool is_record = series.preference == 0 || has_word(series.name, "best");
  // Among held-out numbers a loss is the smoothest. Elsewhere a loss is most likely training's.
  const bool is_usual_kind = (direction == Direction::Minimize) == is_held_out(series.split);
  const int merit = 64 * (direction ? 1 : 0) + 32 * (is_record ? 0 : 1) +
                    8 * kSplitMerits.at(static_cast<std::size_t>(series.split)) +
                    4 * (series.points > 1 ? 1 : 0) + 2 * (is_usual_kind ? 1 : 0) +
                    (has_word(series.name, "total") ? 1 : 0);
  return ObjectiveGuess{series, direction.value_or(Direction::Minimize), direction.has_value(),
                        merit};
}

}  // namespace

std::optional<ObjectiveGuess> guess_objective(const std::vector<SeriesListing>& series) {
  std::vector<ObjectiveGuess> guesses;
  for (const SeriesListing& listing : series) {
    if (auto guess = weigh(listing)) guesses.push_back(std::move(*guess));
  }
  if (guesses.empty()) return std::nullopt;
  // Of `loss` and `loss_cls`, the shorter is the whole.
  std::ranges::stable_sort(guesses, {}, [](const ObjectiveGuess& guess) {
    return std::pair(-guess.merit, guess.series.name.size());
  });
  ObjectiveGuess best = guesses.front();
  for (std::size_t index = 1; index < guesses.size() && best.others.size() < kMostOthers; ++index) {
    if (guesses[index].knows_direction == best.knows_direction)
      best.others.push_back(guesses[index].series.name);
  }
  return best;
}

}  // namespace assay::init
