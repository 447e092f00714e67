#include "driver/report/progress_display.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "common/base/names.hpp"
#include "common/os/spawn.hpp"
#include "driver/report/forecast.hpp"
#include "driver/report/table.hpp"
#include "driver/report/trial_report.hpp"

namespace assay {
namespace {

constexpr Duration kDrawInterval(100);
constexpr std::size_t kMostWaitingBytes = 1 << 20;
constexpr std::int64_t kMostRunningShown = 6;
constexpr int kBarCells = 24;

winsize terminal_size() {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
    size = {.ws_row = 24, .ws_col = 80};
  return size;
}

std::string label_of(const Trial& trial, const StudySpec& spec) {
  if (!trial.variant.empty()) return printable(trial.variant);
  Configuration searched;
  for (const Parameter& parameter : spec.space.parameters) {
    for (const std::size_t output : parameter.outputs) {
      const std::string& name = spec.space.names[output];
      const Value* value = find_field(trial.params, name);
      if (value != nullptr && is_searched(parameter)) searched.push_back({name, *value});
    }
  }
  return printable(describe(searched, 3));
}

}  // namespace

ProgressDisplay::ProgressDisplay(const core::State& state)
    : state_(state),
      is_terminal_(::isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb"),
      has_colour_(is_terminal_ && environment_variable("NO_COLOR").empty()),
      at_start_(state.progress),
      announced_best_(state.progress.best) {}

ProgressDisplay::~ProgressDisplay() {
  writer_.post([text = erase_panel() + lines_] {
    write_all(STDERR_FILENO, text);
    return WorkQueue::Completion();
  });
}

void ProgressDisplay::say(const std::string& line) {
  if (lines_.size() < kMostWaitingBytes) lines_ += line + "\n";
  changed_ = true;
}

void ProgressDisplay::announce(const Trial& trial, const Progress& progress,
                               std::int64_t still_to_come) {
  const Run run = overall_run(trial);
  Strings parts{fmt::format(
      "[{}{}] trial {} {}", std::max<std::int64_t>(progress.finished() - still_to_come, 1),
      progress.total ? fmt::format("/{}", *progress.total) : "", trial.id, paint(trial.state))};
  if (run.stop && run.stop->step) parts[0] += fmt::format(" at step {}", *run.stop->step);
  if (!trial.values.empty()) parts.push_back(describe_values(trial, state_.spec.objectives));
  if (progress.best == trial.id && std::exchange(announced_best_, trial.id) != trial.id &&
      trial.variant.empty()) {
    parts.push_back(paint("(best)", "1"));
  }
  parts.push_back(label_of(trial, state_.spec));
  if (trial.state == TrialState::Failed) parts.push_back("- " + printable(run.reason, 800));
  say(join(parts, "  "));
}

void ProgressDisplay::announce_run(const Trial& trial, const Run& run) {
  if (!run.is_retest && run.state != TrialState::Failed) return;
  say(fmt::format("{}trial {}, seed {} {}  {}", run.is_retest ? "[retest] " : "", trial.id,
                  run.seed, paint(run.state),
                  run.values.empty()
                      ? "- " + printable(run.reason, 400)
                      : state_.spec.objectives.front().metric + "=" + brief(run.values.front())));
}

std::optional<Clock::time_point> ProgressDisplay::next_draw() const {
  return changed_ ? std::optional(last_draw_ + kDrawInterval) : std::nullopt;
}

void ProgressDisplay::draw_if_due() {
  if (!changed_ || Clock::now() < last_draw_ + kDrawInterval) return;
  last_draw_ = Clock::now();
  writer_.run_completions();
  if (!writer_.idle()) return;
  changed_ = false;
  std::string text = erase_panel() + std::exchange(lines_, {});
  if (is_terminal_) {
    const winsize size = terminal_size();
    for (const std::string& line : panel()) {
      if (panel_height_ + 1 >= size.ws_row) break;
      text += fit(line, size.ws_col - 1) + "\n";
      ++panel_height_;
    }
  }
  writer_.post([text = std::move(text)] {
    write_all(STDERR_FILENO, text);
    return WorkQueue::Completion();
  });
}

Strings ProgressDisplay::panel() const {
  const Progress& progress = state_.progress;
  const StudySpec& spec = state_.spec;
  Strings lines{"", bar_line()};
  if (progress.best && spec.variants.empty()) {
    const Trial& best = state_.trials[*progress.best];
    lines.push_back(fmt::format("best     trial {}  {}  {}", best.id,
                                describe_values(best, spec.objectives), label_of(best, spec)));
  }
  std::int64_t shown = 0;
  for (const auto& [id, attempt] : state_.open) {
    if (state_.lined_up.contains(id)) continue;
    if (shown++ == kMostRunningShown) {
      lines.push_back(fmt::format("         and {} more", state_.running() - kMostRunningShown));
      break;
    }
    const Run& run = state_.run(attempt.run);
    const auto latest = run.metrics.find(spec.objectives.front().metric);
    const std::string news = latest == run.metrics.end()
                                 ? "no report yet"
                                 : fmt::format("step {}  {}={}", latest->second.step, latest->first,
                                               brief(latest->second.value));
    lines.push_back(fmt::format("{} trial {}{}  {}  {}",
                                run.stop || state_.conclusion ? "stopping"
                                : run.is_retest               ? "retest  "
                                                              : "running ",
                                attempt.run.trial,
                                spec.command.varies_seed ? fmt::format(", seed {}", run.seed) : "",
                                news, label_of(state_.trials[attempt.run.trial], spec)));
  }
  if (!progress.note.empty()) lines.push_back(printable(progress.note));
  return lines;
}

std::string ProgressDisplay::bar_line() const {
  const Progress& progress = state_.progress;
  const double elapsed = progress.seconds - at_start_.seconds;
  const auto [share, left] = forecast(state_.spec, progress, at_start_);
  const auto cells = static_cast<std::size_t>(share * kBarCells);
  return fmt::format(
      "[{:<{}}] {}{} trials  {} elapsed{}", std::string(cells, '='), kBarCells, progress.finished(),
      progress.total ? fmt::format("/{}", *progress.total) : "",
      format_duration(from_seconds(std::floor(elapsed))),
      left ? fmt::format(", about {} left", format_duration(from_seconds(std::ceil(*left)))) : "");
}

std::string ProgressDisplay::erase_panel() {
  const std::size_t height = std::exchange(panel_height_, 0);
  return height == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", height);
}

std::string ProgressDisplay::paint(TrialState state) const {
  return paint(name_of(state), state == TrialState::Completed ? "32"
                               : state == TrialState::Stopped ? "33"
                                                              : "31");
}

std::string ProgressDisplay::paint(std::string text, const char* colour) const {
  return has_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : std::move(text);
}

}  // namespace assay
