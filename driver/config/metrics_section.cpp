#include <algorithm>

#include "common/metrics/pattern.hpp"
#include "driver/config/keys.hpp"
#include "driver/config/sections.hpp"

namespace assay::config {
namespace {

constexpr std::size_t kMostReadingRules = 100;

std::string read_line_text(const Node& node) {
  std::string text = read_text(node);
  if (text.empty() || std::ranges::any_of(text, [](char c) { return is_control(c) && c != '\t'; }))
    refuse_type(node, R"(text that its lines hold, on one line, such as "Test:")");
  return text;
}

void read_lines(const Node& entry, ReadingRule& rule) {
  rule.is_exact = entry.is(Node::Kind::Mapping);
  if (!rule.is_exact) return void(rule.text = read_line_text(entry));
  const Section keys(entry, "lines");
  if (const Node* text = keys["text"]) rule.text = read_line_text(*text);
  if (const Node* below = keys["below"]) rule.below = read_line_text(*below);
  if (const Node* except = keys["except"]) rule.except = read_line_text(*except);
  if (const Node* after = keys["after"]) rule.after = read_line_text(*after);
  if (const Node* until = keys["until"]) rule.until = read_line_text(*until);
  if (const Node* column = keys["column"]) rule.column = read_metric_name(*column);
  keys.read("copies", rule.copies);
  keys.read("brackets", rule.takes_brackets);
  keys.read("last", rule.takes_last);
  keys.read("nth", rule.nth);
  keys.read("of", rule.of);
  if (rule.of > 0 && (rule.nth == 0 || rule.nth > rule.of))
    keys["of"]->fail("`of` needs an `nth` that is not above it, as in {nth: 2, of: 2}");
}

std::string read_step_text(const Node& node) {
  std::string step = read_metric_name(node);
  if (step == "auto")
    node.fail("Assay finds the step by itself unless you name one. Remove `step: auto`");
  return step;
}

void read_step(const Node& entry, ReadingRule& rule) {
  rule.step_follows = entry.is(Node::Kind::Mapping);
  const Node* text = rule.step_follows ? Section(entry, "next_step")["next"] : &entry;
  if (text == nullptr) refuse_type(entry, "a word such as epoch, or {next: WORD}");
  rule.step = read_step_text(*text);
}

void read_pattern(const Node& entry, ReadingRule& rule) {
  rule.pattern = read_text(entry);
  at_place_of(entry, [&] { return Pattern(rule.pattern); });
}

}  // namespace

void read_metrics(const Node& node, StudySpec& spec) {
  MetricsSpec& metrics = spec.metrics;
  const Section keys(node, "metrics");
  keys.read("tensorboard", metrics.writes_events);
  keys.read("compress", spec.compresses_metrics);
  keys.read("hparams_csv", spec.writes_params_csv);
  const auto declare = [&](const std::string& name) {
    if (!is_listed(name, metrics.names)) metrics.names.push_back(name);
  };
  if (const Node* names = keys["names"]) {
    check_count(*names, kMostListed);
    for (const Node& item : read_items(*names)) declare(read_metric_name(item));
  }
  const auto read_by_name = [&](const char* key, const char* example,
                                void (*read)(const Node&, ReadingRule&)) {
    const Node* entries = keys[key];
    if (entries == nullptr) return;
    check_count(*entries, kMostReadingRules);
    for (const Node& entry : read_entries(*entries, example)) {
      declare(read_metric_key(entry));
      read(entry, metrics.rules[entry.key]);
    }
  };
  read_by_name("lines", R"({val_acc: "Test:"})", read_lines);
  read_by_name("patterns", R"({loss: 'loss is (\S+)'})", read_pattern);
  if (const Node* step = keys["step"]; step != nullptr && !step->is(Node::Kind::Mapping)) {
    metrics.step = read_step_text(*step);
  } else {
    read_by_name("step", "{val_loss: epoch}", read_step);
  }
}

void read_metric_files(const Node& study, StudySpec& spec) {
  const Node* metrics = optional_key(study, "metrics");
  if (const Node* files = metrics != nullptr ? optional_key(*metrics, "files") : nullptr)
    spec.metrics.files = read_globs(*files, spec);
}

}  // namespace assay::config
