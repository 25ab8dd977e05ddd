#include "support/hash.h"

#include <gtest/gtest.h>

namespace tb {
namespace {

// Runs store these hashes, so they must be the same in every build. The value is xxHash's own.
TEST(Hash, IsXxh3AndReadsPastAZeroByte) {
  EXPECT_EQ(hash_of(""), "2d06800538d394c2");
  EXPECT_NE(hash_of({"\0a", 2}), hash_of({"\0b", 2}));
}

}  // namespace
}  // namespace tb
