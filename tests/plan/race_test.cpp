#include "plan/race.h"

#include <gmock/gmock.h>

namespace tb {
namespace {

using testing::ElementsAre;

TEST(Shortlist, RequantizedArmsDoNotCrowdTheOthersOut) {
  EXPECT_THAT(shortlist({{"c", 0.8}, {"q2", 2, true}, {"b", 0.9}, {"q1", 3, true}, {"a", 1}}),
              ElementsAre("q1", "a", "b"));
}

TEST(Shortlist, KeepsOneRivalHoweverSlow) {
  EXPECT_THAT(shortlist({{"b", 0.1}, {"a", 0.2}}), ElementsAre("a"));
}

}  // namespace
}  // namespace tb
