#include "levels/roofs.h"

#include <algorithm>
#include <span>

#include "levels/regimes.h"
#include "machine/thread_pool.h"
#include "support/stopwatch.h"
#include "variants/registry.h"

namespace tb {
namespace {

// A roof is what the machine can reach, and interference only ever slows a sample.
template <class Body>
double fastest_seconds(int samples, Body body) {
  double fastest = 1e9;
  for (int i = 0; i < samples; ++i) {
    const Stopwatch stopwatch;
    body();
    fastest = std::min(fastest, stopwatch.seconds());
  }
  return fastest;
}

// Each thread reads its own part of `memory`, over and over.
double read_gb_s(std::span<const std::byte> memory, ThreadPool& pool) {
  constexpr size_t kBytesPerSample = size_t{64} << 20;  // about a millisecond from a cache
  const size_t part = memory.size() / pool.size() / 4096 * 4096;
  const size_t laps = std::max<size_t>(kBytesPerSample / part, 1);
  const double seconds = fastest_seconds(8, [&] {
    pool.run([&](int thread) {
      for (size_t lap = 0; lap < laps; ++lap) read_through(memory.subspan(thread * part, part));
    });
  });
  return static_cast<double>(part * laps * pool.size()) / seconds / 1e9;
}

double gmac_s(const tb_roof& roof) {
  constexpr int64_t kIterations = 200'000;  // about half a millisecond
  const double seconds = fastest_seconds(12, [&] { roof.run(kIterations); });
  return static_cast<double>(kIterations * roof.macs_per_iteration) / seconds / 1e9;
}

}  // namespace

std::vector<int> cpus_for(int threads, Placement placement) {
  std::vector<int> cpus = placement_order(host_topology(), placement);
  if (threads > std::ssize(cpus)) {
    throw std::runtime_error("a cell needs " + std::to_string(threads) +
                             " CPUs and this process has " + std::to_string(cpus.size()));
  }
  cpus.resize(threads);
  return cpus;
}

size_t measure_dram_bytes() {
  constexpr double kSettled = 0.95;
  const Topology& topology = host_topology();
  ThreadPool pool(cpus_for(all_threads(topology, Placement::kSpread), Placement::kSpread));
  const auto speed = [&](size_t bytes) {
    Arena arena;
    return read_gb_s(written_memory(bytes, arena), pool);
  };
  size_t bytes = least_dram_bytes(topology.caches);
  const size_t most = std::min(4 * bytes, topology.available_memory / 16);
  for (double last = speed(bytes); 2 * bytes <= most; bytes *= 2) {
    const double doubled = speed(2 * bytes);
    if (doubled > kSettled * last) break;
    last = doubled;
  }
  return bytes;
}

std::vector<BandwidthRoof> measure_bandwidth(int threads, Placement placement, size_t dram_bytes,
                                             Arena& arena) {
  ThreadPool pool(cpus_for(threads, placement));
  const Caches& caches = host_topology().caches;
  std::vector<BandwidthRoof> roofs;
  for (const Regime regime : {Regime::kL1, Regime::kL2, Regime::kL3, Regime::kDram}) {
    size_t bytes = regime == Regime::kDram ? dram_bytes : resident_bytes(regime, caches) * threads;
    if (regime == Regime::kL3) bytes = std::min(bytes, caches.last_level_total / 2);
    if (bytes < size_t{4096} * threads) continue;
    arena.reset();
    roofs.push_back({regime, threads, placement, read_gb_s(written_memory(bytes, arena), pool)});
  }
  return roofs;
}

std::vector<ComputeRoof> measure_compute() {
  const ThreadPool pinned(cpus_for(1, Placement::kSpread));
  std::vector<ComputeRoof> roofs;
  for (const Tier& tier : all_tiers()) {
    const tb_module* module = tier_module(tier);
    if (module == nullptr) continue;
    for (const tb_roof* roof : std::span(module->roofs, module->roof_count)) {
      roofs.push_back({tier.name, roof->sequence, gmac_s(*roof)});
    }
  }
  return roofs;
}

}  // namespace tb
