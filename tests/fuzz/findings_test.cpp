// The smallest form of each input with which fuzzing has broken a parser.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "fuzz/target.h"
#include "records/roofs.h"
#include "support/json.h"

namespace tb::fuzz {
namespace {

TEST(Findings, AGgufFileThatEndsWithinTheOffsetOfALongNamedTensor) {
  const std::string file = kGgufTarget.seeds().front();
  const std::string name = "token_embd.weight";
  const size_t offset_at = file.find(name) + name.size() + 4 + 2 * sizeof(uint64_t) + 4;
  EXPECT_FALSE(accepts(kGgufTarget, file.substr(0, offset_at + 1)));
}

TEST(Findings, AProofWhoseStatusIsANumber) {
  const std::string seed = kRunTarget.seeds().front();
  const size_t first_line = seed.find('\n');
  Json run = Json::parse(seed.substr(0, first_line));
  ASSERT_TRUE(accepts(kRunTarget, run.dump() + seed.substr(first_line)));
  run.at("proofs").front()["status"] = 1;
  EXPECT_FALSE(accepts(kRunTarget, run.dump() + seed.substr(first_line)));
}

TEST(Findings, ARoofThatNeedsMoreChainsThanCanBeCounted) {
  ComputeRoof roof;
  roof.chain_gmac_s = 1e-300;
  for (const double gmac_s : {1.0, 1e300, -1e300}) {
    roof.gmac_s = gmac_s;
    EXPECT_EQ(roof.chains(), 0) << gmac_s;
  }
}

}  // namespace
}  // namespace tb::fuzz
