#include "common/formats/metric_files.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "common/base/random.hpp"
#include "common/formats/followed_file.hpp"
#include "common/formats/records.hpp"
#include "common/os/files.hpp"
#include "common/os/glob.hpp"

namespace assay {
namespace {

class Following : public testing::Test, public MetricFiles::Listener {
 protected:
  ~Following() override { remove_tree(folder_); }

  void take(const Series& series, const Entry& entry) override {
    heard_ += fmt::format("{}@{}={} ", series.name(), entry.step.value_or(-1), entry.value);
  }
  void erase(const Series& /*series*/, double from) override {
    heard_ += fmt::format("from {} ", from);
  }
  void complain(const std::string& /*path*/, const std::string& problem) override {
    heard_ += problem;
  }

  std::string after_saving(std::string_view content) {
    write_at(path_, 0, content);
    files_.follow({{path_}});
    while (!files_.read(100, MetricFiles::Stage::Growing)) {
    }
    return std::exchange(heard_, "");
  }

  std::string folder_ = testing::TempDir() + "assay-" + random_token();
  std::string path_ = folder_ + "/log";
  MetricFiles files_{{folder_}, *this};
  std::string heard_;
};

TEST_F(Following, AFileThatIsWrittenAnewGivesOnlyWhatDiffers) {
  EXPECT_EQ(after_saving("step,a\n1,5\n2,6\n3,7\n"), "from 1 a@1=5 a@2=6 a@3=7 ");
  EXPECT_EQ(after_saving("b,step,a\n,1,5\n"), "");
  EXPECT_EQ(after_saving("b,step,a\n,1,5\n,2,6\n,3,7\n9,4,8\n"), "from 4 b@4=9 a@4=8 ");
  EXPECT_EQ(after_saving("step,a\n1,5\n2,0\n3,7\n"), "from 2 a@2=0 a@3=7 ");
}

TEST_F(Following, ALongHistoryIsRecognizedAndAnotherIsNot) {
  std::string rows;
  for (int step = 1; step <= 2000; ++step) rows += fmt::format("{},1\n", step);
  after_saving("step,a\n" + rows);
  EXPECT_EQ(after_saving("step,a,b\n" + rows + "2001,1\n"), "a@2001=1 ");
  EXPECT_EQ(after_saving("step,a\n1,222222\n"), "from 1 a@1=222222 ");
}

TEST_F(Following, ABrokenFileIsReadOnceItHasBeenReplaced) {
  EXPECT_TRUE(contains(after_saving(std::string(20, '\0')), "not a file of metrics"));
  EXPECT_EQ(after_saving(R"({"epoch": 3, "a": 1})"), "from 3 a@3=1 ");
}

TEST_F(Following, EachByteOfAGrowingFileIsGivenOnce) {
  FollowedFile file(path_, false);
  std::string written;
  std::string given;
  for (int round = 0; round < 50; ++round) {
    const std::string more(37, static_cast<char>('a' + round));
    write_at(path_, std::ssize(written), more);
    written += more;
    given += file.read(1000, true).bytes;
  }
  EXPECT_EQ(given, written);
}

TEST_F(Following, GlobsGoToAnyDepthButThroughNoLink) {
  for (const char* name : {"a/10/x", "a/9/x", "x", ".hidden/x"})
    write_at(folder_ + "/" + name, 0, "");
  make_link(folder_, folder_ + "/a/loop");
  EXPECT_EQ(find_paths(folder_ + "/**/x"),
            (Strings{folder_ + "/a/9/x", folder_ + "/a/10/x", folder_ + "/x"}));
  EXPECT_TRUE(could_match("/a/**/*.csv", "/a/metrics.csv"));
  EXPECT_FALSE(could_match("/a/*/*.csv", "/a/metrics.csv"));
}

TEST(Records, TheChecksumIsTheMaskedCrc32c) {
  EXPECT_TRUE(frame_record("123456789").ends_with("\xE5\xB0\x8A\xC7"));
}

}  // namespace
}  // namespace assay
