#include "scenario/scenario.h"

#include <gmock/gmock.h>

#include "machine/placement.h"
#include "scenario/request.h"

namespace tb {
namespace {

using testing::ElementsAre;

const std::string kOneClaim = "[[claim]]\nbaseline = 'q8_0/ref'\ncandidate = 'q8_0/dot'\n";

Request request_of(const std::string& text, const Overrides& overrides = {}) {
  return resolve_request({parse_scenario(text, "s.toml")}, overrides);
}

void expect_bad_scenario(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { request_of(text); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(message)))
      << text;
}

TEST(Scenario, EveryMistakeNamesItsPlaceAndCause) {
  expect_bad_scenario(kOneClaim + "level = ['gemm']",
                      "s.toml:4:1: unknown key 'level'; did you mean 'levels'?");
  expect_bad_scenario(kOneClaim + "levels = ['gemm', 'modle']",
                      "s.toml:4:19: levels: unknown level 'modle'; did you mean 'model'?");
  expect_bad_scenario("[gemm]\ntokens = 0\n" + kOneClaim,
                      "s.toml:2:10: tokens: expected a whole number from 1 to 8192, found 0");
  expect_bad_scenario("minimum_effect = '3%'\n" + kOneClaim,
                      "s.toml:1:18: minimum_effect: expected a number");
  expect_bad_scenario("model.name = 'llama-3.2-1'\n" + kOneClaim, "did you mean 'llama-3.2-1b'?");
  expect_bad_scenario("model = 'llama-3.2-1b'\n" + kOneClaim,
                      "s.toml:1:9: expected a table, with keys such as 'name'");
  expect_bad_scenario("[[claim]]\nbaseline = 'dot'", "s.toml:1:1: the claim has no 'candidate'");
  expect_bad_scenario("[[claim]]\nbaseline = 'dot'\ncandidate = 'q8_0/r5'", "s.toml:3:13: ");
  expect_bad_scenario("[[claim]]\nbaseline = 'q1_0/dot'\ncandidate = 'q8_0/dot'",
                      "different formats");
  expect_bad_scenario("[[claim]]\nbaseline = 'dot", "s.toml:2:");
  expect_bad_scenario("kernel.k = 100\n" + kOneClaim, "q8_0 cannot hold K = 100");
  expect_bad_scenario("levels = []\n" + kOneClaim, "the list is empty");
  expect_bad_scenario(kOneClaim + "target = 'fast'", "s.toml:4:10: target: expected a ratio or");
  expect_bad_scenario("[[claim]]\nbaseline = 'q1_0/dot'\ncandidate = 'q8_0/dot'\ntarget = 2",
                      "only a ggml build may be a rival in another format");
  expect_bad_scenario("[[claim]]\nbaseline = 'ggml:{a}'\ncandidate = 'dot'", "--peer a=DIR");
  expect_bad_scenario("[[claim]]\nbaseline = 'dot'\ncandidate = 'r4:quick'",
                      "s.toml:3:13: candidate: unknown arm 'r4:quick'");
  expect_bad_scenario("", "there is no claim");
}

TEST(Scenario, IsReadAsPeopleTypeIt) {
  const Request request = request_of(
      "\xEF\xBB\xBF[[claim]]\r\nbaseline = 'Q8_0/ref@Scalar'\r\ncandidate = "
      "'DOT@AVX-512-VNNI'\r\n");
  EXPECT_EQ(request.claims[0].claim.baseline, "q8_0/ref@scalar");
  EXPECT_EQ(request.claims[0].claim.candidate, "q8_0/dot@avx512vnni");
}

TEST(Scenario, AClaimInheritsKeyByKey) {
  const ClaimSpec claim =
      parse_scenario("[gemm]\ntokens = [8, 16]\nrouting = 'zipf'\n" + kOneClaim +
                         "gemm.tokens = 4\nexpect.gemm = 'win'\nexpect.decode.gemm = 'tie'",
                     "s.toml")
          .claims[0];
  EXPECT_THAT(claim.gemm.tokens, ElementsAre(4));
  EXPECT_THAT(claim.gemm.routing, ElementsAre(RoutingKind::kZipf));
  EXPECT_EQ(claim.expected.at(Phase::kPrefill).at("gemm"), Verdict::kWin);
  EXPECT_EQ(claim.expected.at(Phase::kDecode).at("gemm"), Verdict::kTie);
}

TEST(Request, TheDefaultHeadlinesAreL2ThenDramOnAllThreads) {
  const std::vector<WantedCell> cells = request_of(kOneClaim).claims.at(1).cells;
  ASSERT_EQ(cells.size(), 3U);
  EXPECT_EQ(cells[0].workload.regime, Regime::kL2);
  EXPECT_EQ(cells[1].workload.regime, Regime::kDram);
  EXPECT_EQ(cells[1].workload.tokens, 256);
  EXPECT_EQ(cells[1].workload.threads, all_threads(host_topology(), Placement::kSpread));
  EXPECT_EQ(cells[2].workload.model().model, "llama-3.2-1b");
}

TEST(Request, EachFurtherValueOfAnAxisAddsOneCell) {
  const Request request = request_of(
      "levels = 'kernel'\nphases = 'prefill'\n[kernel]\nk = [64, 128]\ntokens = [1, 4, 8]\nregimes "
      "= ['l1', 'dram']\n" +
      kOneClaim);
  std::vector<std::string> cells;
  for (const WantedCell& cell : request.claims.at(0).cells) {
    const Workload& w = cell.workload;
    cells.push_back(cell.axis + " " + std::to_string(w.kernel().k) + " " +
                    std::to_string(w.tokens) + " " + name_of(w.regime));
  }
  EXPECT_THAT(cells, ElementsAre(" 64 4 l1", "k 128 4 l1", "tokens 64 8 l1", "regime 64 4 dram"));
}

TEST(Request, AKernelNameAloneStandsForEveryFormatThatHasIt) {
  const std::string text = "phases = 'decode'\n[[claim]]\nbaseline = 'ref'\ncandidate = ";
  EXPECT_EQ(request_of(text + "'dot'").claims.size(), 22U);
  EXPECT_EQ(request_of(text + "'lut'").claims.size(), 1U);
  EXPECT_EQ(request_of(text + "'dot'", {.formats = {"q4_0", "q6_k"}}).claims.size(), 2U);
  EXPECT_THROW(request_of(text + "'lut'", {.formats = {"q4_0"}}), InputError);
}

TEST(Request, WhatTheMachineOrModelCannotGiveIsKeptWithItsReason) {
  const Request request = request_of(
      "levels = ['gemm', 'model']\ngemm.threads = [1, 4096]\nmodel.name = 'smollm2-135m'\n" +
      kOneClaim + "[[claim]]\nbaseline = 'q1_0/ref'\ncandidate = 'dot'");
  EXPECT_THAT(request.claims[0].cells[1].impossible, testing::HasSubstr("needs 4096 threads"));
  EXPECT_THAT(request.claims[2].cells.back().impossible, testing::HasSubstr("576"));
}

TEST(Request, EveryShippedScenarioResolves) {
  // Some compile kernels, which must not land in the user's cache.
  setenv("TIERBENCH_CACHE", (module_dir() / "../../test-cache").c_str(), 1);
  for (const char* name : {"quick", "moe-int8", "q8-r4-prefill", "lowbit-vnni", "q1-repack",
                           "ptq1-rivals", "isa-ladder", "model-level"}) {
    EXPECT_FALSE(resolve_request({load_scenario(name)}, {}).claims.empty()) << name;
  }
}

}  // namespace
}  // namespace tb
