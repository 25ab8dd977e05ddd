#include "proof/stepping.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <numeric>
#include <thread>

#include "machine/process.h"
#include "variants/registry.h"

namespace tb {
namespace {

// Two instructions a round.
[[gnu::noinline]] void count_down(int64_t rounds) {
#ifdef __x86_64__
  asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
  asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#endif
}

class Stepper : public testing::TestWithParam<decltype(&step_through)> {
 protected:
  void SetUp() override {
    try {
      GetParam()({}, [] {});
    } catch (const std::runtime_error& refusal) {
      GTEST_SKIP() << refusal.what();
    }
  }
};

TEST_P(Stepper, CountsEveryInstructionOfALoop) {
  const Code code = code_around(reinterpret_cast<const void*>(count_down));
  const StepCounts counts = GetParam()(code, [] { count_down(321); });
  EXPECT_EQ(std::ranges::count(counts, 321), 2);
}

TEST_P(Stepper, LeavesOutOtherLibraries) {
  const Code library = code_around(
      reinterpret_cast<const void*>(best_variant(*find_format("q8_0")).kernel->multiply));
  ASSERT_FALSE(library.empty());
  const StepCounts counts = GetParam()(library, [] { count_down(321); });
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0U), 0);
}

TEST_P(Stepper, ACrashOfTheCallIsTheCallersOwn) {
  const Code code = code_around(reinterpret_cast<const void*>(count_down));
  Child child = Child::fork([&](int) { GetParam()(code, [] { kill(getpid(), SIGBUS); }); });
  EXPECT_EQ(child.wait().describe(), "crashed with SIGBUS");
}

// Real code, whose long stretches without a branch are not stepped through one by one.
TEST_P(Stepper, CountsAsPtraceDoes) {
  const tb_quantizer* quantizer = &best_quantizer(*find_format("q8_0"));
  const Code code = code_around(reinterpret_cast<const void*>(quantizer->quantize));
  const std::vector<float> values(256, 0.5F);
  std::vector<std::byte> row(1024);
  const auto call = [&] { quantizer->quantize(values.data(), row.data(), 256); };
  call();
  const StepCounts counts = GetParam()(code, call);
  EXPECT_GT(std::accumulate(counts.begin(), counts.end(), 0U), 50);
  EXPECT_TRUE(counts == step_with_ptrace(code, call));
}

#ifdef __x86_64__
// Calls of a module's code from this program, whose own code is not counted.
class QuantizerCalls {
 public:
  QuantizerCalls() { call(); }

  void call() { quantizer_.quantize(values_.data(), row_.data(), 256); }

  uint32_t steps_in(const std::function<void()>& calls) const {
    const StepCounts counts =
        step_through(code_around(reinterpret_cast<const void*>(quantizer_.quantize)), calls);
    return std::accumulate(counts.begin(), counts.end(), 0U);
  }

 private:
  const tb_quantizer& quantizer_ = best_quantizer(*find_format("q8_0"));
  std::vector<float> values_ = std::vector(256, 0.5F);
  std::vector<std::byte> row_ = std::vector<std::byte>(1024);
};

// To step through the loops between the calls would take hours.
TEST(Stepping, CountsEachReturnToTheCodeAndRunsFreelyBetween) {
  QuantizerCalls calls;
  const uint32_t once = calls.steps_in([&] { calls.call(); });
  EXPECT_GT(once, 50);
  const auto thrice = [&] {
    for (int i = 0; i < 3; ++i) {
      count_down(100'000'000);
      calls.call();
    }
  };
  EXPECT_EQ(calls.steps_in(thrice), 3 * once);
}

TEST(Stepping, LosesNoStepWhenAnotherThreadEntersTheCode) {
  QuantizerCalls calls;
  const uint32_t once = calls.steps_in([&] { calls.call(); });
  std::atomic<int> stage = 0;
  const std::jthread other([&] {
    stage.wait(0);
    calls.call();
    stage = 2;
  });
  const auto after_the_other = [&] {
    if (stage == 0) stage = 1;
    stage.notify_one();
    while (stage != 2) std::this_thread::yield();
    calls.call();
  };
  EXPECT_EQ(calls.steps_in(after_the_other), once);
}

TEST(Stepping, ABadAddressOutsideTheCodeStillCrashes) {
  Child child = Child::fork([](int) {
    int* volatile nowhere = nullptr;
    QuantizerCalls().steps_in([&] { *nowhere = 1; });
  });
  EXPECT_EQ(child.wait().describe(), "crashed with SIGSEGV");
}

// Two bits for each of the 16 conditions: whether a short jump is taken, and whether a long one is.
[[gnu::noinline]] uint64_t jumps_after_comparing(int32_t a, int32_t b) {
  uint64_t taken = 0;
  asm volatile(
      ".irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g\n"
      ".irp padding, 1, 200\n"
      "lea 1(%0, %0), %0; cmp %2, %1; j\\condition 1f\n"
      "dec %0; jmp 1f; .skip \\padding, 0x90; 1:\n"
      ".endr\n"
      ".endr"
      : "+&r"(taken)
      : "r"(a), "r"(b)
      : "cc");
  return taken;
}

TEST(Stepping, MakesEachJumpAsTheCpuDoes) {
  const Code code = code_around(reinterpret_cast<const void*>(jumps_after_comparing));
  for (const int32_t a : {0, 1, 3, -1, INT32_MIN, INT32_MAX}) {
    for (const int32_t b : {0, 1, -1}) {
      uint64_t stepped = 0;
      step_through(code, [&] { stepped = jumps_after_comparing(a, b); });
      EXPECT_EQ(stepped, jumps_after_comparing(a, b)) << a << " and " << b;
    }
  }
}
#endif

INSTANTIATE_TEST_SUITE_P(BothWays, Stepper, testing::Values(step_through, step_with_ptrace));

}  // namespace
}  // namespace tb
