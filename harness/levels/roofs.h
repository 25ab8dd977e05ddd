// The most that this machine can read, and multiply.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "machine/memory.h"
#include "machine/thread_pool.h"
#include "machine/topology.h"
#include "records/roofs.h"

namespace tb {

// Doubles the ring until reading it gets no slower: a ring not far beyond the caches reads too
// fast.
size_t measure_dram_bytes();

// Each of `slowdowns` is a time in the doubled ring over the time just after it in the single one.
bool falls_clearly(std::span<const double> slowdowns);

// Nothing if the machine lacks the regime.
std::optional<BandwidthRoof> measure_regime(Regime regime, int threads, Placement placement,
                                            size_t dram_bytes, Arena& arena);

// The DRAM roof of the pool's threads at this moment. It takes its ring from the arena as it is.
double measure_dram_gb_s(size_t dram_bytes, ThreadPool& pool, Arena& arena);

struct Team {
  int threads = 1;
  Placement placement = Placement::kSpread;
  auto operator<=>(const Team&) const = default;
};

// Every sequence of every usable tier, and each team's clock and bandwidth in each regime. A team
// that spans core classes gets no clock, since theirs differ.
Roofs measure_roofs(std::span<const Team> teams, size_t dram_bytes, Arena& arena);

}  // namespace tb
