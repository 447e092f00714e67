#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/formats/parser.hpp"

namespace assay {

// Checks whether a column or key called `name` may hold `train`, `val` or `test`.
bool is_split_key(std::string_view name);

// Finds the columns or keys of a row that give its step, its epoch and its split.
class RowKeys {
 public:
  RowKeys() = default;
  RowKeys(const std::vector<std::string_view>& names, const ParserContext& context);

  // Returns the column of the first of the context's step keys that the row has. Unlike the other
  // counters, that column is not also read as a metric.
  std::optional<std::size_t> step() const { return step_; }
  std::optional<std::size_t> split() const { return split_; }
  bool has_counter() const { return step_ || epoch_.index || fine_.index; }

  // Sets the entry's counters from `numbers`. A counter that the row lacks keeps its value in
  // `entry`.
  void place(Entry& entry, const std::vector<std::optional<double>>& numbers) const;

 private:
  struct Key {
    std::optional<std::size_t> index;
    const KnownWord* word = nullptr;
  };

  std::optional<std::size_t> step_;
  bool is_named_ = false;
  std::optional<std::size_t> split_;
  Key epoch_;
  Key fine_;
};

}  // namespace assay
