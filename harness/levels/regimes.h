// How much data makes a workload run from a given level of the memory hierarchy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "machine/memory.h"
#include "machine/placement.h"
#include "machine/thread_pool.h"
#include "model/tensor.h"
#include "records/workload.h"

namespace tb {

// The bytes of weights for each thread that stay in a cache beside the activations, and do not fit
// in the one before it. 0 if there are none. `shares` is as in Binding.
size_t resident_bytes(Regime regime, const CacheSizes& shares);

// The least size of a ring that these threads read from DRAM.
size_t least_dram_bytes(const Binding& binding);

// The team's ring, if that of all threads has `dram_bytes`. Fewer threads may reach fewer caches.
size_t dram_ring_bytes(size_t dram_bytes, const Team& team);

// The rows of a `kernel` cell. 0 if not even one fits the regime.
int64_t kernel_rows(const Format& format, int64_t k, Regime regime, const CacheSizes& caches);

// Reads the whole pages of `bytes` on the calling thread.
void read_through(std::span<const std::byte> bytes);

// Reads `bytes` in equal parts on all the pool's threads.
void read_through(std::span<const std::byte> bytes, ThreadPool& pool);

// Memory with pages of its own. Pages never written all map to one page of zeros.
std::span<const std::byte> written_memory(size_t bytes, Arena& arena);

}  // namespace tb
