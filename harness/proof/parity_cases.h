// The formats, shapes and kinds of data that parity tries.
#pragma once

#include <tierbench/kernel.h>

#include <numeric>
#include <string>
#include <vector>

#include "formats/catalogue.h"
#include "support/random.h"

namespace tb {

// What a kernel multiplies.
struct KernelFormats {
  KernelFormats(const Format& weight_format, const Format& activation_format, ReferenceDot dot)
      : weights(weight_format), activations(activation_format), reference(dot) {}

  // From the catalogue.
  KernelFormats(const tb_kernel& kernel)
      : weights(*find_format(kernel.weight_format)),
        activations(*find_format(kernel.activation_format)),
        reference(find_reference_dot(weights, activations)),
        flags(kernel.flags) {}

  [[nodiscard]] int64_t shortest_row() const {
    return std::lcm(weights.block_elements, activations.block_elements);
  }

  // A build's samples cannot be made exactly summable.
  [[nodiscard]] bool has_exact_sums() const { return weights.quantize != nullptr; }

  const Format& weights;
  const Format& activations;
  ReferenceDot reference;
  uint32_t flags = 0;  // the descriptor's
};

// How many activations share a scale. In a float format each has its own.
inline int scale_group_of(const Format& format) {
  return format.scale_group > 0 ? format.scale_group : format.block_elements;
}

// A block, or an odd number of short ones that fill more than a vector. Its multiples leave every
// remainder after a vector loop.
inline int64_t length_step(int64_t block) { return block * (32 / block | 1); }

// In the order tried, which puts first the data whose failure says most about the cause.
enum class DataKind : uint8_t {
  kExtreme,      // codes at their limits, which overflow narrow sums
  kExactSums,    // small multiples of a power of two, so that no float step rounds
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

// `block` is the shortest row.
std::vector<ParityCase> parity_cases(const tb_kernel& kernel, int64_t block, Random& random);

}  // namespace tb
