#include "driver/study/kept_output.hpp"

#include <thread>

#include "common/command/invocation.hpp"
#include "common/metrics/kept_log.hpp"
#include "common/model/layout.hpp"
#include "common/os/files.hpp"
#include "driver/core/ranks.hpp"
#include "driver/results/score.hpp"
#include "driver/store/packs.hpp"
#include "executor/evaluation/ledger.hpp"
#include "executor/reporters/file_reporter.hpp"

namespace assay {
namespace {

class KeptTraining {
 public:
  KeptTraining(const std::string& study_dir, const StudySpec& spec, const Summary& trial,
               const RunOutcome& run, const Result& result, std::vector<SeriesChoice> choices)
      : result_(result),
        run_{.trial = trial.id,
             .params = trial.params,
             .command = command_for(spec, trial.variant),
             .metrics = spec.metrics,
             .evaluate = spec.evaluate,
             .resources = spec.resources},
        context_{.metrics = spec.metrics, .choices = std::move(choices)} {
    std::string root = study_dir;
    if (!is_folder(resolve_path(root, run.folder))) {
      root = scratch_.emplace(temporary_folder()).path();
      packs::unpack(study_dir, trial.id, root);
    }
    place_ = {.trial = trial.id,
              .attempt = result.last_attempt,
              .seed = run.seed,
              .fold = run.fold,
              .study_dir = study_dir,
              .folder = resolve_path(root, results::files_of(run, result))};
    if (result.snapshot > 0) place_.view_dir = resolve_path(place_.folder, layout::kFiles);
    // The log goes on through a retry, and each earlier training has kept a copy up to its end.
    const std::string archives = resolve_path(resolve_path(root, run.folder), layout::kAttempts);
    for (const std::string& name : list_folder(archives)) {
      if (parse_integer(name).value_or(INT64_MAX) >= result.last_attempt) continue;
      const std::string copy = resolve_path(resolve_path(archives, name), layout::kOutput);
      log_begin_ = std::max(log_begin_, file_size(copy).value_or(0));
    }
  }

  results::KeptOutput read() {
    const bool averages = run_.resources.averages_ranks && run_.resources.ranks > 1;
    KeptReading kept = read_rank(run_.resources.lead_rank, averages);
    if (averages) kept.points = mean_of_ranks();
    if (run_.evaluate) failure_of([&] { add_evaluations(kept); });
    return {{std::move_iterator(kept.points.begin()), std::move_iterator(kept.points.end())},
            std::move(kept.proposals),
            std::move(kept.doubts),
            sources_};
  }

 private:
  KeptReading read_rank(std::int64_t rank, bool has_own_log) {
    run_.rank = rank;
    KeptReading kept;
    const std::string folder =
        has_own_log ? resolve_path(place_.folder, layout::rank_folder(rank)) : place_.folder;
    const bool has_log = !failure_of([&] {
      kept = read_log(resolve_path(folder, layout::kOutput), has_own_log ? 0 : log_begin_, context_,
                      result_.has_exited);
    });
    sources_.clear();
    if (has_log) sources_.push_back(Source::Text);
    if (is_folder(place_.folder) && has_own_files() && !failure_of([&] { add_files(kept); }))
      sources_.push_back(Source::File);
    return kept;
  }

  // Checks whether the run has metric files of its own. A file that all runs write to holds only
  // the last run's numbers.
  bool has_own_files() const {
    RunContext other = place_;
    other.trial += 1;
    other.folder += "-other";
    const Strings others = globs_in(other);
    return std::ranges::none_of(globs_in(place_),
                                [&](const std::string& glob) { return is_listed(glob, others); });
  }

  Strings globs_in(const RunContext& place) const {
    return expand_globs(run_.metrics.files, run_.command, run_.params, place);
  }

  void add_files(KeptReading& kept) {
    if (run_.metrics.files.empty()) return;
    PointStream points(context_);
    executor::HealthMonitor health({}, Clock::now());
    executor::FileReporter files(globs_in(place_), place_.folder, run_, false, points, health);
    while (!files.read_last(true)) std::this_thread::sleep_until(files.next_look());
    if (files.ambiguity()) throw Error(*files.ambiguity());
    kept.add(points.take_points());
    std::ranges::move(files.proposals(), std::back_inserter(kept.proposals));
  }

  std::deque<Point> mean_of_ranks() {
    const std::int64_t ranks = run_.resources.ranks;
    core::RankMeans means;
    std::deque<Point> points;
    for (std::int64_t rank = 0; rank < ranks; ++rank) {
      for (const Point& point : read_rank(rank, true).points) {
        if (auto mean = means.add(rank, point, ranks)) points.push_back(std::move(*mean));
      }
    }
    return points;
  }

  // The evaluator's log has a heading for each checkpoint, and its ledger has their steps.
  void add_evaluations(KeptReading& kept) const {
    const std::string log =
        read_file(resolve_path(place_.folder, layout::kEvaluatorOutput)).value_or("");
    for (const executor::Evaluation& evaluation :
         executor::read_ledger(resolve_path(place_.folder, layout::kEvaluations))) {
      const std::string heading = executor::heading_of(evaluation);
      const std::size_t start = log.rfind(heading);
      if (start == std::string::npos) continue;
      const std::string_view rest = std::string_view(log).substr(start + heading.size());
      PointStream points({.metrics = run_.metrics});
      OutputReader reader(points);
      reader.feed(Channel::Stdout, rest.substr(0, rest.find("==> ")));
      reader.finish(true);
      std::map<std::string, double> values;
      for (const Point& point : points.take_points()) values[point.name] = point.value;
      for (const auto& [name, value] : values)
        kept.points.push_back({name, evaluation.step, value});
    }
  }

  const Result& result_;
  RunSpec run_;
  StreamContext context_;
  std::optional<ScratchFolder> scratch_;  // A packed trial is unpacked here.
  RunContext place_;
  std::int64_t log_begin_ = 0;
  std::vector<Source> sources_;
};

}  // namespace

results::Rereader rereader_for(std::string study_dir, StudySpec spec) {
  return [dir = std::move(study_dir), spec = std::move(spec)](
             const Summary& trial, const RunOutcome& run, const Result& result,
             const std::vector<SeriesChoice>& choices) {
    results::KeptOutput kept;
    failure_of([&] { kept = KeptTraining(dir, spec, trial, run, result, choices).read(); });
    return kept;
  };
}

}  // namespace assay
