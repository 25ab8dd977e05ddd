// How much data makes a workload run from a given level of the memory hierarchy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "machine/memory.h"
#include "machine/thread_pool.h"
#include "machine/topology.h"
#include "model/tensor.h"
#include "records/workload.h"

namespace tb {

// The most bytes of weights that stay in a cache beside the activations. 0 if there is no such
// cache.
size_t resident_bytes(Regime regime, const Caches& caches);

// The least size of a ring that is read from DRAM.
size_t least_dram_bytes(const Caches& caches);

// The rows of a `kernel` cell. 0 if not even one fits the regime.
int64_t kernel_rows(const Format& format, int64_t k, Regime regime, const Caches& caches);

// Reads the whole pages of `bytes` on the calling thread.
void read_through(std::span<const std::byte> bytes);

// Reads `bytes` in equal parts on all the pool's threads.
void read_through(std::span<const std::byte> bytes, ThreadPool& pool);

// Memory with pages of its own. Pages never written all map to one page of zeros.
std::span<const std::byte> written_memory(size_t bytes, Arena& arena);

}  // namespace tb
