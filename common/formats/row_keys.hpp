#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/formats/parser.hpp"

namespace assay {

// Whether a column or key of that name may hold `train`, `val` or `test`.
bool is_split_key(std::string_view name);

// Which of a row's columns or keys say where training stood, and on which split.
class RowKeys {
 public:
  RowKeys() = default;
  RowKeys(const std::vector<std::string_view>& names, const ParserContext& context);

  // The first of the context's step keys. It is no metric, unlike the other counters.
  std::optional<std::size_t> step() const { return step_; }
  std::optional<std::size_t> split() const { return split_; }
  bool has_counter() const { return step_ || epoch_.index || fine_.index; }

  // Sets the entry's steps. A row that lacks a number keeps the one that `entry` has.
  void place(Entry& entry, const std::vector<std::optional<double>>& numbers) const;

 private:
  struct Key {
    std::optional<std::size_t> index;
    const CounterWord* word = nullptr;
  };

  std::optional<std::size_t> step_;
  bool is_named_ = false;
  std::optional<std::size_t> split_;
  Key epoch_;
  Key fine_;
};

}  // namespace assay
