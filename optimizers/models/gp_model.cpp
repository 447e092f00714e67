#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>
#include <utility>
#include "optimizers/models/gaussian_process.hpp"
#include "optimizers/models/minimize.hpp"
#include "optimizers/models/model.hpp"
#include "optimizers/models/plateaus.hpp"
#include "optimizers/models/scores.hpp"

namespace assay {
namespace {

constexpr double kDenseTrialsPerAxis = 20;
constexpr int kRandomCandidates = 256;
constexpr int kFewestCandidates = 16;
constexpr int kNeighbours = 256;
constexpr std::size_t kNeighbourhoods = 5;
constexpr std::size_t kWorkedOut = 96;
constexpr int kRounds = 3;
constexpr int kNeighboursPerRound = 48;
constexpr std::size_t kPolished = 2;
constexpr std::size_t kMostFitted = 200;

// The kernel is fitted again when the trials have grown by a tenth, and to the trials that there
// were then. So a resumed study has the same one.
std::int64_t observed_at_last_fit(std::int64_t observed) {
  std::int64_t fitted = 0;
  for (std::int64_t next = 1; next <= observed; next += 1 + std::min<std::int64_t>(next / 10, 40))
    fitted = next;
  return fitted;
}

std::uint64_t hash_of(const Coordinates& point) {
  return stable_hash({reinterpret_cast<const char*>(point.data()), point.size() * sizeof(double)});
}

bool is_fine(const Axis& axis) {
  constexpr std::int64_t kManyValues = 16;
  return !axis.is_categorical() && (axis.count == 0 || axis.count >= kManyValues);
}

double count_in(const Records& records, TrialState state) {
  return static_cast<double>(std::ranges::count(records, state, &Record::state));
}

// On sparse results the exact peak of the expected improvement is mostly the model's own error,
// and lies on an edge of the space or beside the leader.
double chance_to_refine(const std::vector<Axis>& axes, const Records& records) {
  const auto fine =
      static_cast<double>(std::max<std::ptrdiff_t>(std::ranges::count_if(axes, is_fine), 1));
  return std::pow(
      count_in(records, TrialState::Completed) / (kDenseTrialsPerAxis * std::min(fine, 10.0)), 2);
}

// Where most trials are stopped, a long shot costs little, and a near copy of the leader a whole
// run. The fewer candidates there are to choose from, the longer the shots.
int candidates_to_survey(const Records& records) {
  const double completed = count_in(records, TrialState::Completed);
  const double stopped = count_in(records, TrialState::Stopped);
  const double share = completed + stopped > 0 ? completed / (completed + stopped) : 0;
  return std::max(static_cast<int>(kRandomCandidates * std::pow(share, 8)), kFewestCandidates);
}

// One search for the point with the highest expected improvement.
class AcquisitionSearch {
 public:
  AcquisitionSearch(const Encoding& encoding, const GaussianProcess& process,
                    const Plateaus& plateaus, Random random)
      : encoding_(encoding), process_(process), plateaus_(plateaus), random_(random) {}

  void exclude(const std::vector<const Coordinates*>& points) {
    for (const Coordinates* point : points) seen_.insert(hash_of(*point));
  }

  ScoredPoints survey(int candidates) {
    for (int count = 0; count < candidates; ++count) consider(encoding_.draw(random_));
    weigh();
    return std::move(found_);
  }

  ScoredPoints refine(const std::vector<const Coordinates*>& best_known) {
    for (int count = 0; count < kRandomCandidates; ++count) consider(encoding_.draw(random_));
    for (int count = 0; count < kNeighbours; ++count)
      consider(neighbour_of(*best_known[count % best_known.size()]));
    weigh();
    for (int round = 0; round < kRounds && !found_.empty(); ++round) {
      for (int count = 0; count < kNeighboursPerRound; ++count)
        consider(neighbour_of(found_[count % std::min(found_.size(), kNeighbourhoods)].second));
      weigh();
    }
    for (std::size_t index = 0; index < std::min(found_.size(), kPolished); ++index)
      consider(polished(found_[index].second));
    weigh();
    return std::move(found_);
  }

 private:
  void consider(Coordinates point) {
    if (encoding_.settle(point) && seen_.insert(hash_of(point)).second)
      fresh_.push_back(std::move(point));
  }

  void weigh() {
    std::vector<double> novelties;
    novelties.reserve(fresh_.size());
    for (const Coordinates& point : fresh_) novelties.push_back(plateaus_.log_novelty(point));
    const std::vector<double> acquisitions = process_.acquisitions(fresh_, novelties, kWorkedOut);
    for (std::size_t index = 0; index < fresh_.size(); ++index) {
      if (std::isfinite(acquisitions[index]))
        found_.emplace_back(acquisitions[index], std::move(fresh_[index]));
    }
    fresh_.clear();
    sort_best_first(found_);
  }

  // A few axes move, by anything from a nudge to a stride.
  Coordinates neighbour_of(Coordinates point) {
    encoding_.fill(point, random_);
    const double stride = 0.4 * std::pow(0.05, random_.uniform());
    const double share = random_.uniform();
    const auto certain = static_cast<std::size_t>(random_.integer(0, std::ssize(point) - 1));
    for (std::size_t index = 0; index < point.size(); ++index) {
      const Axis& axis = encoding_.axes()[index];
      if (index != certain &&
          random_.uniform() > share * (axis.kind == Axis::Kind::Continuous ? 1 : 0.4))
        continue;
      const double least = axis.count > 0 ? 1 / static_cast<double>(axis.count) : 0;
      point[index] = axis.is_categorical()
                         ? static_cast<double>(random_.integer(0, axis.count - 1))
                         : point[index] + std::max(stride, least) * random_.normal();
    }
    return point;
  }

  // Uphill along the axes that are about continuous.
  Coordinates polished(Coordinates point) {
    std::vector<std::size_t> free;
    std::vector<double> start;
    for (std::size_t index = 0; index < point.size(); ++index) {
      if (std::isnan(point[index]) || !is_fine(encoding_.axes()[index])) continue;
      free.push_back(index);
      start.push_back(point[index]);
    }
    const auto move_to = [&](const std::vector<double>& at) {
      for (std::size_t index = 0; index < free.size(); ++index) point[free[index]] = at[index];
    };
    std::vector<double> slopes(point.size());
    const auto cost = [&](const std::vector<double>& at, std::vector<double>& gradient) {
      move_to(at);
      const double acquisition = process_.acquisition_at(point, slopes);
      for (std::size_t index = 0; index < free.size(); ++index)
        gradient[index] = -slopes[free[index]];
      return -acquisition;
    };
    move_to(minimize(cost, start, {.first_step = 0.03, .tolerance = 1e-3, .most_evaluations = 20}));
    encoding_.fill(point, random_);
    return point;
  }

  const Encoding& encoding_;
  const GaussianProcess& process_;
  const Plateaus& plateaus_;
  Random random_;
  std::unordered_set<std::uint64_t> seen_;
  std::vector<Coordinates> fresh_;
  ScoredPoints found_;
};

class GpModel : public Model {
 public:
  explicit GpModel(const Encoding& encoding) : encoding_(encoding) {}

  ScoredPoints suggest(Question question) override {
    const History::Evidence& evidence = question.evidence;
    refit(question);
    const Sampled data{evidence.points, scores_of(evidence.records, question.weights)};
    const GaussianProcess process(encoding_.axes(), kernel_, data, evidence.pending);

    std::vector<std::size_t> order(data.scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return data.scores[index]; });
    std::vector<const Coordinates*> best;
    for (std::size_t index = 0; index < std::min(order.size(), kNeighbourhoods); ++index)
      best.push_back(data.points[order[index]]);

    const Plateaus plateaus(encoding_.axes(), evidence, data.scores);
    AcquisitionSearch search(encoding_, process, plateaus, question.random);
    search.exclude(evidence.points);
    search.exclude(evidence.pending);
    if (question.random.derive("refine").uniform() >=
        chance_to_refine(encoding_.axes(), evidence.records)) {
      // Under tight constraints it may find nothing.
      if (ScoredPoints found = search.survey(candidates_to_survey(evidence.records));
          !found.empty())
        return found;
    }
    return search.refine(best);
  }

 private:
  void refit(const Question& question) {
    const History::Evidence& evidence = question.evidence;
    const std::int64_t unfinished = std::ranges::count_if(
        evidence.records, [](const Record* record) { return !is_finished(record->state); });
    const std::int64_t observed = question.observed + unfinished;
    const std::int64_t fitted = observed_at_last_fit(observed);
    if (std::exchange(fitted_, fitted) == fitted) return;

    const auto count = static_cast<std::size_t>(
        std::max<std::int64_t>(std::ssize(evidence.records) - (observed - fitted), 1));
    const std::size_t chosen = std::min(count, kMostFitted);
    Records records;
    Sampled data;
    for (std::size_t index = 0; index < chosen; ++index) {
      records.push_back(evidence.records[index * count / chosen]);
      data.points.push_back(evidence.points[index * count / chosen]);
    }
    data.scores = scores_of(records, std::vector<double>(question.weights.size(), 1));
    kernel_ = fit_kernel(encoding_.axes(), data);
  }

  const Encoding& encoding_;
  std::int64_t fitted_ = -1;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<Model> make_gp_model(const Encoding& encoding) {
  return std::make_unique<GpModel>(encoding);
}

}  // namespace assay
