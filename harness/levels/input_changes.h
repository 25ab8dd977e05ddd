// Gives each call of a `kernel` sample another input than the call before it, at the same
// addresses. A kernel that keeps its results is then either wrong or no faster.
//
// Staging a token takes about as long as a call, so it is done beforehand: one activation at a time
// is negated and staged, and the words that this changes are noted. Between timed calls only those
// few words are flipped.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "arms/arm.h"
#include "support/random.h"

namespace tb {

class InputChanges {
 public:
  // `input` is the job's, in rows of `k`, and has been staged. After `calls` calls of `next`, the
  // job's activations are those of `input` as this leaves it.
  void record(KernelJob& job, std::span<float> input, int64_t k, int64_t calls, Random& random);

  // A sample with more calls than there are changes undoes them in reverse, and starts again.
  void next() {
    const size_t count = ends_.size() - 1;
    const size_t change = step_ < count ? step_ : 2 * count - 1 - step_;
    for (size_t i = ends_[change]; i < ends_[change + 1]; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, flips_[i].at, sizeof word);
      word ^= flips_[i].bits;
      std::memcpy(flips_[i].at, &word, sizeof word);
    }
    if (++step_ == 2 * count) step_ = 0;
  }

 private:
  struct Flip {
    std::byte* at;
    uint64_t bits;
  };

  void note_flips(Bytes staged, std::byte* before);

  std::vector<Flip> flips_;
  std::vector<size_t> ends_;  // 0, and then where each change's flips end
  size_t step_ = 0;
};

}  // namespace tb
