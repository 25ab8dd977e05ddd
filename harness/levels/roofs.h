// The most that this machine can read, and multiply.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "machine/memory.h"
#include "machine/placement.h"
#include "machine/thread_pool.h"
#include "records/roofs.h"

namespace tb {

// Doubles the ring until reading it gets no slower: a ring not far beyond the caches reads too
// fast.
size_t measure_dram_bytes();

// Where no cell is timed from DRAM, this will do.
size_t assumed_dram_bytes();

// `slowdown` gives a time in the doubled ring over the time just after it in the single one. It is
// called until further pairs cannot change the answer.
bool falls_clearly(const std::function<double()>& slowdown);

// `dram_bytes` is the ring of all threads in these three.

// Nothing if the team lacks the regime, or the memory for its ring.
std::optional<BandwidthRoof> measure_regime(Regime regime, const Team& team, size_t dram_bytes,
                                            Arena& arena);

// The DRAM roof of a team's pool at this moment. It takes its ring from the arena as it is.
double measure_dram_gb_s(size_t dram_bytes, const Team& team, ThreadPool& pool, Arena& arena);

// Of the roofs that take long to measure, those that bound a run's cells.
struct NeededRoofs {
  std::set<std::string> tiers;
  std::set<Team> dram_teams;
};

// Every sequence of every usable tier, and each team's clock and bandwidth in each regime. A team
// that spans core classes gets no clock, since theirs differ.
Roofs measure_roofs(std::span<const Team> teams, size_t dram_bytes, Arena& arena,
                    const std::optional<NeededRoofs>& only = {});

}  // namespace tb
