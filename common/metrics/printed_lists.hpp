#pragma once

#include "common/metrics/printed_values.hpp"

// Several numbers in a row, and the names that stand for them.
namespace assay {

// Returns the numbers of the list that starts at `at`, or none unless it has two or a key. A list
// is `[0.3, 0.5]`, `(0.3, 0.5)` or `0.3 0.5`. In `{'val': 0.3, 'test': 0.5}`, each key becomes a
// remark.
std::vector<Mention> list_at(std::string_view line, std::size_t at,
                             std::string_view separators = " \t,");

// Returns the values of the name in [start, end) where a list of names precedes a list of numbers.
// In `loss, acc: 0.3 0.9` and `loss/acc: 0.3/0.9` each name has one. In `train/val loss: 0.3/0.4`
// the name has both, each with its word as a remark.
std::vector<Mention> paired_values(std::string_view line, std::size_t start, std::size_t end);

}  // namespace assay
