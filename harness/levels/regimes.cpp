#include "levels/regimes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "variants/registry.h"

namespace tb {

size_t resident_bytes(Regime regime, const CacheSizes& shares) {
  constexpr double kShareOfCache = 0.55;  // 64 Q8_0 rows of 4096 are 53% of a 512 KiB L2
  if (regime == Regime::kL1)
    return static_cast<size_t>(kShareOfCache * static_cast<double>(shares.l1));
  if (regime == Regime::kL2)
    return static_cast<size_t>(kShareOfCache * static_cast<double>(shares.l2));
  // Well beyond L2, and small enough for an L3 that other cores and guests also use.
  const size_t bytes = std::min(shares.l3 / 2, 8 * shares.l2);
  return bytes >= 2 * shares.l2 ? bytes : 0;
}

size_t least_dram_bytes(const Binding& binding) {
  constexpr size_t kStep = size_t{64} << 20;
  return std::max(4 * binding.cached_bytes / kStep, size_t{2}) * kStep;
}

size_t dram_ring_bytes(size_t dram_bytes, const Team& team) {
  const auto least_mib = [](const Team& each) { return least_dram_bytes(binding_of(each)) >> 20; };
  return dram_bytes * least_mib(team) / least_mib(default_team());
}

int64_t kernel_rows(const Format& format, int64_t k, Regime regime, const CacheSizes& caches) {
  // Beyond L2 a call takes the next matrix of a ring, each the size of the `l2` cell's.
  const size_t bytes = resident_bytes(std::min(regime, Regime::kL2), caches);
  const uint64_t fitting = bytes / format.row_bytes(k);
  constexpr uint64_t kWholeTiles = 64;  // a multiple of every kernel's row granule
  if (fitting >= kWholeTiles) return static_cast<int64_t>(fitting / kWholeTiles * kWholeTiles);
  return static_cast<int64_t>(regime > Regime::kL2 ? kWholeTiles : std::bit_floor(fitting));
}

void read_through(std::span<const std::byte> bytes) {
  static const auto read = roof_module(*find_tier(best_module().tier))->read_memory;
  constexpr size_t kPage = 4096;
  read(bytes.data(), bytes.size() / kPage * kPage);
}

void read_through(std::span<const std::byte> bytes, ThreadPool& pool) {
  const size_t part = bytes.size() / pool.size() / 64 * 64;
  pool.run([&](int thread) { read_through(bytes.subspan(thread * part, part)); });
}

std::span<const std::byte> written_memory(size_t bytes, Arena& arena) {
  std::byte* data = arena.allocate(bytes);
  std::memset(data, 1, bytes);
  // Each page differs, or a hypervisor could merge them.
  for (size_t at = 0; at + sizeof at <= bytes; at += 4096) std::memcpy(data + at, &at, sizeof at);
  return {data, bytes};
}

}  // namespace tb
