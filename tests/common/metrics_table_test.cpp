#include "common/metrics/metrics_table.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "common/base/random.hpp"
#include "common/metrics/csv.hpp"
#include "common/os/files.hpp"

namespace assay {
namespace {

class MetricsCsv : public testing::Test {
 protected:
  void SetUp() override { make_folder(folder_); }
  void TearDown() override { remove_tree(folder_); }

  std::string content() const { return read_file(path_).value_or("no file"); }

  static void write(MetricsTable& table, const std::vector<Point>& points) {
    for (const Point& point : points) table.add(point);
    table.finish();
  }

  const std::string folder_ = testing::TempDir() + "assay-" + random_token();
  const std::string path_ = folder_ + "/metrics.csv";
};

TEST_F(MetricsCsv, HasARowPerStepInOrderAndAColumnPerMetric) {
  MetricsTable table(path_, false);
  write(table, {});
  EXPECT_EQ(content(), "no file");
  write(table, {{"loss", 1, 0.123456}});
  write(table, {{"loss", 1, 5}, {"loss", 2, NAN}});
  EXPECT_EQ(content(), "step,loss\n1,5.0\n2,nan\n");
  write(table, {{"a,b", 2, 1e-5}, {"loss", 0.5, 6}, {"step", 1, 7}});
  EXPECT_EQ(content(), "step,loss,\"a,b\",step (metric)\n0.5,6.0,,\n1,5.0,,7.0\n2,nan,1e-05,\n");
}

TEST_F(MetricsCsv, ANewAttemptSupersedesOnlyItsOwnMetricsAndDropsATornLine) {
  replace_file(path_, "step,loss,acc\n1,9.0,\n2,8.0,\n3,7.0,0.5\n4,6.0,\n5,5");
  MetricsTable table(path_, true);
  write(table, {{"loss", 2, 1, 2}});
  EXPECT_EQ(content(), "step,loss,acc\n1,9.0,\n2,1.0,\n3,,0.5\n");
}

TEST_F(MetricsCsv, NeverOverwritesTheTrialsOwnFile) {
  const std::string own = "epoch,loss\n1,2\n";
  MetricsTable before_it(path_, false);
  write(before_it, {{"loss", 1, 5}});
  replace_file(path_, own);
  MetricsTable after_it(path_, false);
  MetricsTable continuing(path_, true);
  for (MetricsTable* table : {&before_it, &after_it, &continuing}) {
    write(*table, {{"loss", 2, 4}});
    EXPECT_TRUE(table->displaced());
    EXPECT_EQ(content(), own);
  }
}

TEST_F(MetricsCsv, EqualsTheCurvesWheneverItIsFlushedOrReopened) {
  const Strings names{"a", "b"};
  for (int seed = 0; seed < 10; ++seed) {
    remove_tree(path_);
    Random random(seed);
    std::optional<MetricsTable> table(std::in_place, path_, false);
    Curve curves[2];
    for (int count = 0; count < 400; ++count) {
      const auto column = count < 2 ? count : random.integer(0, 1);
      const auto back = random.uniform() < 0.1 ? random.integer(1, 9) : 0;
      const std::int64_t step = count / 2 - back;
      Point point{names[column], static_cast<double>(step), random.uniform()};
      if (random.uniform() < 0.05) point.supersedes_from = point.step;
      add_point(curves[column], point);
      table->add(point);
      if (random.uniform() < 0.3) table->flush();
      if (random.uniform() < 0.01) {
        table->finish();
        table.emplace(path_, true);
      }
    }
    table->finish();

    std::map<double, List> rows;
    for (const int column : {0, 1}) {
      for (const auto& [step, value] : curves[column])
        rows.try_emplace(step, 2).first->second[column] = value;
    }
    std::string expected = "step,a,b\n";
    for (const auto& [step, cells] : rows) expected += format_number(step) + "," + csv_row(cells);
    ASSERT_EQ(content(), expected) << "seed " << seed;
  }
}

TEST(CsvCells, AreQuotedAndNeverFormulas) {
  EXPECT_EQ(csv_row({-1, Value(), "a\"b", "=1+1", List{1, 2}}), "-1,,\"a\"\"b\",'=1+1,\"[1,2]\"\n");
}

}  // namespace
}  // namespace assay
