// The bandwidth roofs, and the size of a ring that is read from DRAM.
#include <algorithm>
#include <array>
#include <atomic>

#include "levels/regimes.h"
#include "levels/roofs.h"
#include "machine/cache_flush.h"
#include "machine/memory_policy.h"
#include "machine/thread_pool.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

using Memory = std::span<const std::byte>;
using Reader = void (*)(Memory);

constexpr size_t kLine = 64;

// From DRAM a whole line arrives for one load, so the width of the loads no longer matters.
template <size_t... Stream>
void touch_lines(Memory memory) {
  const size_t length = memory.size() / sizeof...(Stream);
  const volatile std::byte* const first = memory.data();
  for (size_t at = 0; at < length; at += kLine) {
    [[maybe_unused]] const std::byte seen[] = {first[Stream * length + at]...};
  }
}

// Asks for each line a page ahead, as tuned kernels do: hardware prefetchers stop at a page's end.
void touch_prefetched_lines(Memory memory) {
  constexpr size_t kAhead = 4096;
  const volatile std::byte* const first = memory.data();
  for (size_t at = 0; at < memory.size(); at += kLine) {
    if (at + kAhead < memory.size()) __builtin_prefetch(&memory[at + kAhead]);
    [[maybe_unused]] const std::byte seen = first[at];
  }
}

struct Reading {
  Reader read;
  // The threads take pieces as they come free, as they take a product's rows. With one equal part
  // each, the slowest thread sets the time, and a kernel can outrun the roof.
  bool in_pieces = false;
};

// The tier's widest loads in four streams, then one, two and eight streams. Which of them suits
// the prefetchers depends on the CPU and on the number of threads.
constexpr auto kReadings = std::to_array<Reading>({{read_through},
                                                   {touch_lines<0>},
                                                   {touch_lines<0, 1>},
                                                   {touch_lines<0, 1, 2, 3, 4, 5, 6, 7>},
                                                   {read_through, true},
                                                   {touch_prefetched_lines, true}});

// Each thread reads its own part of `memory`, over and over. Returns the bytes read.
size_t read_in_parts(Memory memory, ThreadPool& pool, Reader read) {
  constexpr size_t kBytesPerSample = size_t{64} << 20;  // about a millisecond from a cache
  const size_t part = memory.size() / pool.size() / 4096 * 4096;
  const size_t laps = std::max<size_t>(kBytesPerSample / part, 1);
  pool.run([&](int thread) {
    for (size_t lap = 0; lap < laps; ++lap) read(memory.subspan(thread * part, part));
  });
  return part * laps * pool.size();
}

// Reads `memory` once. Returns the bytes read.
size_t read_in_pieces(Memory memory, ThreadPool& pool, Reader read) {
  constexpr size_t kPiece = size_t{1} << 20;
  const size_t pieces = memory.size() / kPiece;
  std::atomic<size_t> next = 0;
  pool.run([&](int /*thread*/) {
    for (size_t at = next++; at < pieces; at = next++) read(memory.subspan(at * kPiece, kPiece));
  });
  return pieces * kPiece;
}

double sample_gb_s(Memory memory, ThreadPool& pool, Reading reading) {
  const Stopwatch stopwatch;
  const size_t bytes = reading.in_pieces ? read_in_pieces(memory, pool, reading.read)
                                         : read_in_parts(memory, pool, reading.read);
  return static_cast<double>(bytes) / stopwatch.seconds() / 1e9;
}

// Tries each reading once, and spends the other samples on the best. A roof is what the machine can
// reach, and interference only ever slows a sample.
double highest_gb_s(Memory memory, ThreadPool& pool, Regime regime) {
  constexpr size_t kSamples = 10;
  const bool dram = regime == Regime::kDram;
  const auto readings = std::span(kReadings).first(dram ? kReadings.size() : 1);
  const size_t part = memory.size() / pool.size();
  Reading best = readings.front();
  double highest = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const Reading reading = i < readings.size() ? readings[i] : best;
    if (dram) pool.run([&](int thread) { flush_from_caches(memory.subspan(thread * part, part)); });
    const double gb_s = sample_gb_s(memory, pool, reading);
    if (gb_s > highest) best = reading;
    highest = std::max(highest, gb_s);
  }
  return highest;
}

// Times `ring` as half of a ring twice its size, and at once again on its own. Both samples read
// the very same pages, because physical memory is not all equally fast.
double slowdown_on_doubling(Memory ring, Memory other_half, ThreadPool& pool) {
  const auto lap_seconds = [&](Memory memory) {
    const Stopwatch stopwatch;
    read_through(memory, pool);
    return stopwatch.seconds();
  };
  lap_seconds(other_half);
  const double doubled = lap_seconds(ring);
  return doubled / lap_seconds(ring);
}

bool may_double(size_t ring_bytes) {
  return 2 * ring_bytes <= std::min(4 * least_dram_bytes(binding_of(default_team())),
                                    host_topology().available_memory / 16);
}

}  // namespace

bool falls_clearly(const std::function<double()>& slowdown) {
  constexpr double kClearFall = 1.05;
  // Three pairs in four must show it, which noise alone hardly ever does.
  constexpr int kPairs = 20;
  constexpr int kNeeded = 15;
  int fallen = 0;
  for (int left = kPairs; fallen < kNeeded && fallen + left >= kNeeded; --left)
    fallen += slowdown() > kClearFall ? 1 : 0;
  return fallen == kNeeded;
}

size_t measure_dram_bytes() {
  const Binding& binding = binding_of(default_team());
  const BoundMemory memory(binding.nodes);
  ThreadPool pool(binding.cpus);
  size_t bytes = least_dram_bytes(binding);
  Arena arena;
  for (; may_double(bytes); bytes *= 2) {
    arena.reset();
    const Memory both = written_memory(2 * bytes, arena);
    if (!falls_clearly(
            [&] { return slowdown_on_doubling(both.first(bytes), both.last(bytes), pool); }))
      break;
  }
  return bytes;
}

size_t assumed_dram_bytes() {
  const size_t least = least_dram_bytes(binding_of(default_team()));
  return may_double(least) ? 2 * least : least;
}

std::optional<BandwidthRoof> measure_regime(Regime regime, const Team& team, size_t dram_bytes,
                                            Arena& arena) {
  const Binding& binding = binding_of(team);
  const bool dram = regime == Regime::kDram;
  const size_t bytes = dram ? dram_ring_bytes(dram_bytes, team)
                            : resident_bytes(regime, binding.shares) * team.threads;
  if (bytes < size_t{4096} * team.threads || bytes > host_topology().available_memory / 2)
    return {};
  const BoundMemory memory(binding.nodes);
  ThreadPool pool(binding.cpus);
  arena.reset();
  return {{regime, team, highest_gb_s(written_memory(bytes, arena), pool, regime)}};
}

double measure_dram_gb_s(size_t dram_bytes, const Team& team, ThreadPool& pool, Arena& arena) {
  const double gb_s =
      highest_gb_s(written_memory(dram_ring_bytes(dram_bytes, team), arena), pool, Regime::kDram);
  pool.park();
  return gb_s;
}

}  // namespace tb
