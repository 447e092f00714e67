#include "driver/launchers/listing_pace.hpp"

#include <gtest/gtest.h>

#include "driver/launchers/slurm.hpp"

namespace assay {
namespace {

// Counts the listings while a job changes every `change`, and something always wants an answer.
int listings_in(Duration total, Duration poll, Duration change) {
  const Clock::time_point start = Clock::now();
  ListingPace pace(poll, start);
  int listings = 0;
  for (Duration time{}; time < total; time += Duration(50)) {
    if (time % change == Duration()) {
      pace.on_change(start + time);
      pace.want_now();
    }
    if (start + time < pace.next()) continue;
    pace.on_listing(start + time);
    ++listings;
  }
  return listings;
}

TEST(ListingPace, NoAmountOfChangeMakesSlurmBeAskedTwelveTimesAMinute) {
  using std::chrono::minutes;
  EXPECT_LT(listings_in(minutes(1), Slurm::kPoll, Duration(100)), 12);
  EXPECT_LE(listings_in(minutes(60), minutes(5), Duration(100)), 14);
}

TEST(ListingPace, AQuietStudyAsksTwiceAMinute) {
  using std::chrono::minutes;
  EXPECT_NEAR(listings_in(minutes(60), Slurm::kPoll, minutes(60)), 120, 5);
}

}  // namespace
}  // namespace assay
