#include "proof/proof.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "machine/process.h"
#include "proof/concurrency.h"
#include "proof/faulty_kernel.h"
#include "proof/mutants.h"
#include "records/run_json.h"
#include "variants/registry.h"

namespace tb {
namespace {

using test::FaultyKernel;
using testing::HasSubstr;

Proof prove(const Variant& variant, uint64_t seed) {
  return prove_all({variant}, seed, {}).front();
}

TEST(Proof, ACrashIsPutDownToItsCaseAndSeed) {
  FaultyKernel kernel;
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    if (k == 96) std::abort();
    return kernel.reference(w, a, k);
  };
  const Proof proof = prove(kernel.variant(), 77);
  EXPECT_EQ(proof.status, ProofStatus::kFail);
  EXPECT_THAT(proof.reason,
              AllOf(HasSubstr("SIGABRT"), HasSubstr("K = 96"), HasSubstr("--seed 77")));
}

TEST(Proof, AHangFailsAndTheOthersCarryOn) {
  FaultyKernel kernel;
  kernel.multiply = [](const tb_product&) { pause(); };
  const std::vector<Proof> proofs =
      prove_all({kernel.variant(), {.id = "absent", .unavailable = "no such CPU"}}, 1,
                {.jobs = 2, .silent_seconds = 0.2});
  EXPECT_EQ(proofs[0].failure, Failure::kHang);
  EXPECT_EQ(proofs[1].status, ProofStatus::kNotRun);
  EXPECT_EQ(proofs[1].reason, "no such CPU");
}

TEST(Proof, AKernelThatSpinsHasHung) {
  FaultyKernel kernel;
  kernel.multiply = [](const tb_product&) {
    while (getpid() > 0) {
    }
  };
  EXPECT_EQ(prove_all({kernel.variant()}, 1, {.silent_seconds = 0.1})[0].failure, Failure::kHang);
}

TEST(Proof, TimeWithoutACpuIsNoHang) {
  const Checks checks = [](Proof&, const Announce& announce) {
    announce("a case");
    const pid_t stopped = getpid();
    Child waker = Child::fork([&](int) {
      kill(stopped, SIGSTOP);
      usleep(1'000'000);
      kill(stopped, SIGCONT);
    });
    waker.wait();
  };
  const Proof proof = prove_with({}, checks, 1, {.silent_seconds = 0.4});
  EXPECT_EQ(proof.status, ProofStatus::kPass) << proof.reason;
}

// The call misbehaves the first time, as it runs freely, or the second, as it is stepped through.
Proof prove_traced(int bad_call, void (*misbehave)()) {
  const Checks checks = [&](Proof& proof, const Announce& announce) {
    proof.parity.cases = 7;
    int calls = 0;
    announce("a case");
    trace_call({}, {}, announce, [&] {
      if (++calls == bad_call) misbehave();
    });
  };
  return prove_with({}, checks, 1, {.silent_seconds = 0.2});
}

TEST(Proof, ATraceThatTimesOutOrCrashesLeavesTheCodeUntraced) {
  for (void (*misbehave)() : {+[] { pause(); }, +[] { raise(SIGBUS); }}) {
    const Proof proof = prove_traced(2, misbehave);
    EXPECT_EQ(proof.status, ProofStatus::kPass) << proof.reason;
    EXPECT_EQ(proof.parity.cases, 7);
    EXPECT_FALSE(proof.trace.traced);
    EXPECT_THAT(proof.trace.reason, testing::StartsWith("the trace "));
    EXPECT_EQ(prove_traced(1, misbehave).status, ProofStatus::kFail);
  }
}

void limit_address_space(size_t more_bytes) {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{pages * getpagesize() + more_bytes, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

TEST(Proof, RunningOutOfAddressSpaceEndsTheCommandAndBlamesNoKernel) {
  FaultyKernel kernel;
  const auto says = [](const char* cause) {
    return testing::ThrowsMessage<std::runtime_error>(
        AllOf(HasSubstr(cause), HasSubstr("ulimit -v")));
  };
  const Checks threads = [&](Proof&, const Announce& announce) {
    limit_address_space(1 << 20);
    check_on_threads(kernel.descriptor, 1, false, announce);
  };
  EXPECT_THAT([&] { prove_with({}, threads, 1); }, says("a thread cannot start"));
  kernel.multiply = [](const tb_product&) {
    limit_address_space(1 << 20);
    throw std::bad_alloc();
  };
  EXPECT_THAT([&] { prove(kernel.variant(), 1); }, says("too little address space"));
  kernel.descriptor.scratch_bytes = [](int64_t, int64_t) {
    limit_address_space(1 << 20);
    return size_t{1} << 30;
  };
  EXPECT_THAT([&] { prove(kernel.variant(), 1); }, says("too little address space"));
}

TEST(Proof, AnAbsurdSizeOrAnExceptionIsTheKernelsFault) {
  FaultyKernel kernel;
  kernel.multiply = [](const tb_product&) { throw std::out_of_range("an index"); };
  EXPECT_THAT(prove(kernel.variant(), 1).reason,
              testing::ContainsRegex("K = [0-9]+, tokens = 1: multiply threw an index"));
  kernel.multiply = [](const tb_product&) { throw std::bad_alloc(); };
  EXPECT_EQ(prove(kernel.variant(), 1).failure, Failure::kCrash);
  kernel.descriptor.scratch_bytes = [](int64_t tokens, int64_t) -> size_t { return tokens - 2; };
  EXPECT_THAT(prove(kernel.variant(), 1).reason, HasSubstr("scratch_bytes asked for"));
}

TEST(Proof, AnIdThatIsNotUtf8IsNoFault) {
  const std::string id = "file:caf\xe9.cpp";
  const Proof proof = prove_with({.id = id}, [](Proof&, const Announce&) {}, 1);
  EXPECT_EQ(proof.status, ProofStatus::kPass) << proof.reason;
  EXPECT_EQ(proof.id, id);
}

TEST(Proof, GuardPagesLieBeforeAndAfterTheActivations) {
  for (const bool before : {true, false}) {
    FaultyKernel kernel;
    kernel.dot = [&](const void* w, const void* a, int64_t k) {
      const auto* row = static_cast<const volatile char*>(a);
      [[maybe_unused]] const char beyond =
          before ? *(row - 1) : row[kernel.activations.row_bytes(k)];
      return kernel.reference(w, a, k);
    };
    EXPECT_THAT(prove(kernel.variant(), 1).reason, HasSubstr("SIGSEGV"));
  }
}

TEST(Proof, WritingToTheWeightsIsCaught) {
  FaultyKernel kernel;
  kernel.multiply = [&](const tb_product& p) {
    auto* first = static_cast<volatile char*>(const_cast<void*>(p.weights));
    *first = *first;
    kernel.multiply_rightly(p);
  };
  EXPECT_EQ(prove(kernel.variant(), 1).failure, Failure::kCrash);
}

TEST(Proof, ASecondCopyExecutesTheSameInstructionsAndAnotherKernelDoesNot) {
  const Format& format = *find_format("q8_0");
  const Variant scalar = resolve_variant({.kernel = "dot", .tier = "scalar"}, format);
  const Variant fastest = resolve_variant({.kernel = "dot"}, format);
  const Proof first = prove(fastest, 1);
  ASSERT_EQ(first.status, ProofStatus::kPass) << first.reason;
  EXPECT_EQ(Json(ParsedJson::parse(Json(first).dump()).get<Proof>()), Json(first));
  if (!first.trace.traced) GTEST_SKIP() << first.trace.reason;
  EXPECT_EQ(prove(second_copy(fastest), 2).trace.tile.fingerprint, first.trace.tile.fingerprint);
  if (fastest.id == scalar.id) return;
  const TracedPath slow = prove(scalar, 1).trace.tile;
  EXPECT_NE(slow.fingerprint, first.trace.tile.fingerprint);
  EXPECT_GT(slow.instructions_per_32_weights, first.trace.tile.instructions_per_32_weights);
}

TEST(Proof, AnInstructionOutsideTheTierFails) {
  const bool x86 = host_cpu().architecture == "x86_64";
  Variant variant =
      resolve_variant({.kernel = "dot", .tier = x86 ? "ssse3" : "dotprod"}, *find_format("q8_0"));
  if (variant.kernel == nullptr) GTEST_SKIP() << variant.unavailable;
  variant.tier = find_tier("scalar");
  const Proof proof = prove(variant, 1);
  EXPECT_EQ(proof.failure, Failure::kForeignInstruction);
  EXPECT_THAT(proof.reason, HasSubstr(x86 ? "ssse3" : "asimddp"));
}

TEST(Proof, TheTraceAloneFindsAnInstructionOutsideTheTier) {
  const bool x86 = host_cpu().architecture == "x86_64";
  Variant variant =
      resolve_variant({.kernel = "dot", .tier = x86 ? "ssse3" : "dotprod"}, *find_format("q8_0"));
  if (variant.kernel == nullptr) GTEST_SKIP() << variant.unavailable;
  variant.tier = find_tier("scalar");
  variant.module_path.clear();
  const Proof proof = prove(variant, 1);
  if (proof.status == ProofStatus::kPass && !proof.trace.traced) GTEST_SKIP() << proof.trace.reason;
  EXPECT_EQ(proof.failure, Failure::kForeignInstruction);
  EXPECT_THAT(proof.reason, HasSubstr("with one token, multiply executes"));
}

TEST(Proof, TheDeclaredWidthAndTheTilePathAreChecked) {
  Variant variant = resolve_variant({.kernel = "dot", .tier = "avx2"}, *find_format("q8_0"));
  if (variant.kernel == nullptr) GTEST_SKIP() << variant.unavailable;
  tb_kernel kernel = *variant.kernel;
  variant.kernel = &kernel;
  kernel.instructions = "vpmaddubsw:256";
  kernel.tile_tokens = 3;
  kernel.tile_instructions = "vpmaddubsw:512";
  EXPECT_THAT(prove(variant, 1).reason,
              HasSubstr("declares vpmaddubsw:512, but never executes it with 3 tokens"));
}

TEST(Mutants, OneThatPassesOrFailsForAnotherReasonIsAFailure) {
  const auto status = [](Failure expected, const Proof& proof) {
    return judge_mutant("mutant", expected, proof).status;
  };
  const Proof crashed{.status = ProofStatus::kFail, .failure = Failure::kCrash};
  const Proof untraced{.status = ProofStatus::kPass};
  const Proof traced{.status = ProofStatus::kPass, .trace = {.traced = true}};
  EXPECT_EQ(status(Failure::kCrash, crashed), ProofStatus::kPass);
  EXPECT_EQ(status(Failure::kWrongValue, crashed), ProofStatus::kFail);
  EXPECT_EQ(status(Failure::kWrongValue, untraced), ProofStatus::kFail);
  EXPECT_EQ(status(Failure::kMissingInstruction, traced), ProofStatus::kFail);
  EXPECT_EQ(status(Failure::kMissingInstruction, untraced), ProofStatus::kNotRun);
}

}  // namespace
}  // namespace tb
