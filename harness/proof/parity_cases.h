// The shapes and kinds of data that parity tries.
#pragma once

#include <tierbench/kernel.h>

#include <cstdint>
#include <string>
#include <vector>

#include "support/random.h"

namespace tb {

// In the order tried, which puts first the data whose failure says most about the cause.
enum class DataKind : uint8_t {
  kExtreme,      // codes at their limits, which overflow narrow sums
  kExactSums,    // scales that are powers of two, so that no float step rounds
  kRawBytes,     // every code and every finite scale
  kQuantized,    // normal values through the reference quantizers
  kHeavyTailed,  // the same with outliers, zeros and scales far apart
};

struct ParityCase {
  DataKind data = DataKind::kQuantized;
  int64_t rows = 0;
  int64_t k = 0;
  int64_t tokens = 0;
  bool once = false;  // whole, and not again in pieces or in other positions

  [[nodiscard]] int64_t macs() const { return rows * k * tokens; }
  [[nodiscard]] std::string describe() const;
};

// The shortest row that both of the kernel's formats can hold.
int64_t shortest_row(const tb_kernel& kernel);

std::vector<ParityCase> parity_cases(const tb_kernel& kernel, Random& random);

}  // namespace tb
