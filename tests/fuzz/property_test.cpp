// The fuzz targets without libFuzzer: the same seeded damage on every run.
#include <gtest/gtest.h>

#include "fuzz/mutate.h"
#include "fuzz/target.h"
#include "support/error.h"
#include "support/files.h"

namespace tb::fuzz {
namespace {

// Each seed gets as many mutants as fit in this many bytes, up to a number.
constexpr size_t kBytesPerSeed = 2 << 20;
constexpr size_t kMostMutants = 600;

class Property : public testing::TestWithParam<const Target*> {};

TEST_P(Property, DamagedSeedsAreAcceptedOrRefusedAsBadInput) {
  const Target& target = *GetParam();
  Random random(derive_seed(1, target.name));
  std::array<int, 2> outcomes{};
  for (const std::string& seed : target.seeds()) {
    target.run(seed);
    for (size_t i = std::min(kMostMutants, kBytesPerSeed / seed.size()); i > 0; --i) {
      const std::string input = mutated(seed, random);
      try {
        ++outcomes[accepts(target, input) ? 1 : 0];
      } catch (const std::exception& error) {
        const std::string kept =
            testing::TempDir() + "tierbench-finding-" + std::string(target.name);
        replace_file(kept, input);
        FAIL() << error.what() << "; the input is in " << kept;
      }
    }
  }
  EXPECT_GT(outcomes[0], 50) << "the damage is too slight to be refused";
  EXPECT_GT(outcomes[1], 50) << "the damage is too heavy to get past the parser";
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Property, testing::ValuesIn(kTargets),
                         [](const auto& each) { return std::string(each.param->name); });

TEST(Fuzz, OnlyAnInputErrorCountsAsARefusal) {
  EXPECT_FALSE(accepts({.run = [](std::string_view) { throw InputError("bad"); }}, ""));
  EXPECT_THROW(accepts({.run = [](std::string_view) { require(false, "all is well"); }}, ""),
               std::logic_error);
}

}  // namespace
}  // namespace tb::fuzz
