#include "driver/init/objective_guess.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

namespace assay::init {
namespace {

constexpr std::string_view kLosses =
    "loss losses logloss mlogloss error errors merror err rmse rmsle mse mae mape smape l1 l2 "
    "perplexity ppl wer cer nll fid cost regret crossentropy bpc bpb bpd eer epe deviance";
constexpr std::string_view kScores =
    "acc accuracy auc auroc aucpr auprc f1 precision prec recall map ap iou miou dice bleu rouge "
    "reward rewards rew return score r2 ndcg mrr hit hits hr psnr ssim top1 top mcc kappa fscore "
    "pearson spearman spearmanr correlation corr cider meteor las uas fb1";
// A name with one of these words is a setting, a timing or a spread, whatever else it contains.
constexpr std::string_view kNoResults =
    "lr rate time runtime second seconds sec eta fps len length std weight coef scale decay norm "
    "size num params seed memory mem momentum dropout total_steps remaining every interval freq "
    "frequency split frac fraction ratio steps iters epochs patience samples smoothing threshold "
    "thresh lambda alpha took elapse elapsed duration speed reader am pm";

// Unlike has_part_among(), this also knows parts with a digit, such as `f1`.
bool has_word(const std::string& name, std::string_view words) {
  std::string spaced = name;
  std::ranges::replace_if(spaced, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  return has_part_among(name, words) ||
         std::ranges::any_of(split(spaced, ' '),
                             [&](std::string_view word) { return is_among(word, words); });
}

// Returns the direction that the name implies. In a tag such as `losses/entropy` the part before
// the slash is ignored, unless the last part names a split.
std::optional<Direction> direction_of(const std::string& tag) {
  const std::size_t slash = tag.rfind('/');
  const bool is_of_split =
      slash == std::string::npos || split_of_word(tag.substr(slash + 1)) != Split::Unstated;
  const std::string name = is_of_split ? tag : tag.substr(slash + 1);
  const bool is_loss = has_word(name, kLosses) || contains(name, "损失");
  if (is_loss && has_word(name, "neg"))
    return Direction::Maximize;  // scikit-learn negates a loss to make it a score.
  if (is_loss) return Direction::Minimize;
  return has_word(name, kScores) || contains(name, "准确率") ? std::optional(Direction::Maximize)
                                                             : std::nullopt;
}

bool is_mean(const SeriesListing& series) {
  return has_word(series.name, "mean avg average running") ||
         has_word(series.line, "average avg mean");
}

bool is_of_episodes(const SeriesListing& series) {
  return has_word(series.name, "reward rewards rew return score") && !is_mean(series) &&
         !is_held_out(series.split) &&
         (!has_word(series.name, "score") || has_word(series.line, "episode"));
}

// Lightning logs `loss_step` for each batch beside `loss_epoch`.
bool is_of_batches(const SeriesListing& series) {
  return !is_mean(series) && !is_of_episodes(series) &&
         (series.is_of_batches || series.name.ends_with("_step") ||
          has_word(series.name, "batch minibatch"));
}

// A line that announces a new best is printed only now and then, so it gives no curve.
bool is_record(const SeriesListing& series) {
  return series.preference == 0 || has_word(series.name, "best") ||
         (has_word(series.line, "best") &&
          has_word(series.line.substr(0, series.line.find(series.name)), "new saving saved"));
}

bool is_constant(const SeriesListing& series) {
  return std::ranges::adjacent_find(series.values, std::not_equal_to()) == series.values.end();
}

class Scales {
 public:
  explicit Scales(const std::vector<SeriesListing>& all) : all_(all) {
    for (const SeriesListing& one : all) {
      if (one.points <= 2 || is_constant(one) || !direction_of(one.name)) continue;
      last_curve_ = std::max(last_curve_, one.first_line);
      if (!is_held_out(one.split)) end_of_training_ = std::max(end_of_training_, one.last_line);
    }
  }

  std::optional<ObjectiveGuess> weigh(const SeriesListing& series) const {
    constexpr std::int64_t kFewestEpisodes = 20;
    if (!series.is_chosen || is_setting(series)) return std::nullopt;
    // Lightning's early stopping calls any metric a score, as in `val_loss improved. Best score`.
    const bool is_loss_as_score = series.name == "score" &&
                                  has_word(series.line, "improved improve") &&
                                  has_word(series.line, kLosses);
    const auto named = is_loss_as_score ? Direction::Minimize : direction_of(series.name);
    const bool has_risen = series.values.back() > series.values.front();
    ObjectiveGuess guess{series,
                         named.value_or(has_risen ? Direction::Maximize : Direction::Minimize)};
    guess.needs_window = is_of_episodes(series) && series.points >= kFewestEpisodes;
    guess.objection = objection_to(guess);
    const bool is_held = is_held_out(series.split) || guess.needs_window ||
                         (is_mean(series) && has_word(series.name, "reward rew return"));
    constexpr std::array kSplitMerits{1, 0, 2, 3};  // These are in the order of Split.
    // Each criterion outweighs all that follow it.
    for (const bool merit :
         {named.has_value() || is_held_out(split_of_word(series.name)),
          series.points < 3 || !is_constant(series), is_held, guess.objection.empty(),
          !is_of_batches(series), std::isfinite(series.values.back()), !is_record(series)})
      guess.merit = 2 * guess.merit + (merit ? 1 : 0);
    guess.merit = 4 * guess.merit + kSplitMerits.at(static_cast<std::size_t>(series.split));
    // On held-out data a loss is preferred, as the smoothest metric. Elsewhere a loss is most
    // likely the training loss, but an error rate such as `wer` is measured only on held-out data.
    // A progress bar shows few digits.
    for (const bool merit :
         {has_word(series.name, "eer wer cer fid") && series.split == Split::Unstated,
          (guess.direction == Direction::Minimize) == is_held_out(series.split), series.points > 1,
          !guess.is_of_progress_bar(), !has_word(series.name, "ppl perplexity"),
          has_word(series.name, "total")})
      guess.merit = 2 * guess.merit + (merit ? 1 : 0);
    return guess;
  }

 private:
  // Checks whether the series is a setting and not a result. A constant is a setting, unless it is
  // named like a metric and is printed after training has begun.
  bool is_setting(const SeriesListing& series) const {
    if (series.name == "total" || boost::icontains(series.line, "time " + series.name) ||
        (has_word(series.name, kNoResults) && !has_word(series.name, "error success")))
      return true;
    const bool is_telling = direction_of(series.name) || is_held_out(split_of_word(series.name));
    return is_constant(series) &&
           (!is_telling || (series.points < 3 && series.first_line < last_curve_));
  }

  std::string objection_to(const ObjectiveGuess& guess) const {
    const SeriesListing& series = guess.series;
    const auto alike = std::ranges::count_if(all_, [&](const SeriesListing& other) {
      return other.name == series.name && other.preference == series.preference &&
             other.points == series.points;
    });
    const auto losses = std::ranges::count_if(all_, [](const SeriesListing& other) {
      return other.is_chosen && has_word(other.name, "loss");
    });
    if (!direction_of(series.name)) return "its name does not say whether lower is better";
    if (series.split == Split::Training && !guess.needs_window)
      return "it is measured on the training data";
    if (is_of_batches(series)) return "it is measured on a single batch";
    if (is_of_episodes(series) && !guess.needs_window) return "it is measured on a single episode";
    // Such a value may come from pretraining, or from the untrained model.
    if (series.points == 1 && series.last_line < end_of_training_)
      return "training goes on after it is printed";
    if (alike > 2) return "each evaluation prints several under that name";
    if (guess.is_loss() && !is_held_out(series.split) && losses > 1 &&
        !is_among(series.name, "loss total_loss"))
      return "it is one of several losses of the training";
    return "";
  }

  const std::vector<SeriesListing>& all_;
  std::int64_t last_curve_ = 0;       // The line on which the last curve to appear begins.
  std::int64_t end_of_training_ = 0;  // The line on which the last training curve ends.
};

}  // namespace

bool ObjectiveGuess::is_loss() const { return has_word(series.name, "loss cost perplexity ppl"); }

bool ObjectiveGuess::is_of_progress_bar() const {
  return contains(series.line, "it/s") || contains(series.line, "s/it");
}

std::vector<ObjectiveGuess> guess_objectives(const std::vector<SeriesListing>& series) {
  const Scales scales(series);
  std::vector<ObjectiveGuess> guesses;
  for (const SeriesListing& listing : series) {
    if (auto guess = scales.weigh(listing)) guesses.push_back(std::move(*guess));
  }
  // On a tie the shorter name wins, since `loss` is the total and `loss_cls` a part. XGBoost
  // numbers its data sets, and treats the last as the held-out one.
  std::ranges::stable_sort(guesses, {}, [](const ObjectiveGuess& guess) {
    int set = 0;
    RE2::PartialMatch(guess.series.name, R"(^validation_(\d+)-)", &set);
    return std::tuple(-guess.merit, -set, guess.series.name.size());
  });
  return guesses;
}

}  // namespace assay::init
