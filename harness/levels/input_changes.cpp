#include "levels/input_changes.h"

#include <algorithm>
#include <cmath>

#include "support/stopwatch.h"

namespace tb {
namespace {

// Twice a sample's length. It is enough for all but the shortest calls, and the slowest `prepare`.
constexpr double kRecordingSeconds = 2e-3;
// Of inputs with variance 1. Negating a smaller one might change no code.
constexpr float kLeastNegated = 0.5F;
constexpr size_t kComparedBytes = 512;

// Negates a random activation, and returns the token that it belongs to.
int64_t negate_one(std::span<float> input, int64_t k, Random& random) {
  size_t at = 0;
  do {
    at = random.below(input.size());
  } while (std::fabs(input[at]) < kLeastNegated);
  input[at] = -input[at];
  return static_cast<int64_t>(at) / k;
}

}  // namespace

// Brings `before` up to date. A last word may reach into the buffer's margin, and flips none of it.
void InputChanges::note_flips(Bytes staged, std::byte* before) {
  for (size_t first = 0; first < staged.size(); first += kComparedBytes) {
    const size_t end = std::min(first + kComparedBytes, staged.size());
    if (std::memcmp(&staged[first], before + first, end - first) == 0) continue;
    for (size_t at = first; at < end; at += sizeof(uint64_t)) {
      uint64_t now = 0;
      uint64_t then = 0;
      std::memcpy(&now, &staged[at], sizeof now);
      std::memcpy(&then, before + at, sizeof then);
      if (now != then) flips_.push_back({&staged[at], now ^ then});
    }
    std::memcpy(before + first, &staged[first], end - first);
  }
}

void InputChanges::record(KernelJob& job, std::span<float> input, int64_t k, int64_t calls,
                          Random& random) {
  const std::vector<Bytes> staged = job.staged();
  std::vector<std::vector<std::byte>> before;
  before.reserve(staged.size());
  for (const Bytes bytes : staged)
    before.emplace_back(bytes.data(), bytes.data() + bytes.size() + sizeof(uint64_t));

  flips_.clear();
  ends_.assign(1, 0);
  const Stopwatch stopwatch;
  do {
    const int64_t token = negate_one(input, k, random);
    job.stage(token, token + 1);
    for (size_t i = 0; i < staged.size(); ++i) note_flips(staged[i], before[i].data());
    ends_.push_back(flips_.size());
  } while (std::ssize(ends_) <= calls && stopwatch.seconds() < kRecordingSeconds);

  // The steps form a cycle, so going on for the rest of it goes back by `calls`.
  step_ = ends_.size() - 1;
  const auto cycle = static_cast<int64_t>(2 * step_);
  for (int64_t left = cycle - calls % cycle; left > 0; --left) next();
}

}  // namespace tb
