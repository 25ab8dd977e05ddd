#include "proof/concurrency.h"

#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <mutex>

#include "machine/affinity.h"
#include "proof/faulty_kernel.h"
#include "proof/proof.h"

namespace tb {
namespace {

using test::FaultyKernel;
using testing::HasSubstr;
using Staged = std::array<char, 8192>;  // holds a row of the longest case

// On one CPU, where no two threads ever run at the same moment.
std::string race_of(const FaultyKernel& kernel) {
  const Checks checks = [&](Proof&, const Announce& announce) {
    set_affinity({original_affinity().front()});
    check_on_threads(kernel.descriptor, 1, true, announce);
  };
  const Proof proof = prove_with({}, checks, 1);
  EXPECT_EQ(proof.failure, proof.reason.empty() ? Failure::kNone : Failure::kRace) << proof.reason;
  return proof.reason;
}

float dot_through(Staged& staged, const FaultyKernel& kernel, const void* w, const void* a,
                  int64_t k) {
  return kernel.reference(w, std::memcpy(staged.data(), a, kernel.activations.row_bytes(k)), k);
}

TEST(Concurrency, AStaticBufferInMultiplyIsFound) {
  FaultyKernel kernel;
  static Staged staged;
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    return dot_through(staged, kernel, w, a, k);
  };
  EXPECT_THAT(race_of(kernel), HasSubstr("threads at once: row "));
}

TEST(Concurrency, AStaticBufferOfTheLargeBatchPathIsFound) {
  FaultyKernel kernel;
  static Staged staged;
  kernel.multiply = [&](tb_product p) {
    if (p.tokens.count < 64) {
      kernel.multiply_rightly(p);
      return;
    }
    const tb_tokens all = p.tokens;
    const void* const copy = staged.data();
    p.tokens = {1, &copy};
    for (int64_t t = 0; t < all.count; ++t, p.out += p.out_stride) {
      std::memcpy(staged.data(), all.quantized[t], kernel.activations.row_bytes(p.k));
      kernel.multiply_rightly(p);
    }
  };
  EXPECT_THAT(race_of(kernel), HasSubstr("tokens = 66"));
}

TEST(Concurrency, AStaticVariableInPrepareIsFound) {
  FaultyKernel kernel;
  kernel.descriptor.prepared_bytes = [](int64_t tokens, int64_t) { return tokens * sizeof(void*); };
  kernel.descriptor.prepare = [](tb_tokens tokens, int64_t, int64_t begin, int64_t end, void* out) {
    static std::array<const void*, 128> staged;
    std::copy(tokens.quantized + begin, tokens.quantized + end, staged.begin());
    std::copy_n(staged.begin(), end - begin, static_cast<const void**>(out) + begin);
  };
  kernel.multiply = [&](tb_product p) {
    p.tokens.quantized = static_cast<const void* const*>(p.prepared);
    kernel.multiply_rightly(p);
  };
  EXPECT_THAT(race_of(kernel), HasSubstr("after prepare"));
}

TEST(Concurrency, AThreadsOwnBufferOrALockedOneIsNoRace) {
  FaultyKernel kernel;
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    thread_local Staged own;
    static Staged locked;
    static std::mutex mutex;
    if (k > 96) return dot_through(own, kernel, w, a, k);
    const std::scoped_lock lock(mutex);
    return dot_through(locked, kernel, w, a, k);
  };
  EXPECT_EQ(race_of(kernel), "");
}

}  // namespace
}  // namespace tb
