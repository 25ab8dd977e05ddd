// Weights of any length, from a few blocks that were quantized once.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "formats/catalogue.h"
#include "support/random.h"

namespace tb {

inline constexpr int64_t kRunElements = 256;  // a whole number of blocks in every format of ours

// Copies runs that start at random blocks of the pool.
inline void fill_from_pool(std::span<const std::byte> pool, size_t block, size_t run, uint64_t seed,
                           std::span<std::byte> out) {
  Random random(seed);
  const size_t starts = (pool.size() - run) / block + 1;
  for (size_t done = 0; done < out.size(); done += run) {
    std::memcpy(&out[done], &pool[random.below(starts) * block], std::min(run, out.size() - done));
  }
}

// From the blocks of one of the rows that a build has quantized.
inline void fill_from_sample(const Format& format, int64_t sample, uint64_t seed,
                             std::span<std::byte> row) {
  const size_t bytes = format.row_bytes(kSampleLength);
  const std::span<const std::byte> source = format.samples().subspan(sample * bytes, bytes);
  const size_t header = format.row_header_bytes;
  std::ranges::copy(source.first(header), row.begin());
  const int64_t run = std::max<int64_t>(kRunElements / format.block_elements, 1);
  fill_from_pool(source.subspan(header), format.block_bytes, run * format.block_bytes, seed,
                 row.subspan(header));
}

}  // namespace tb
