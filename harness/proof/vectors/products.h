// The dot products of a case, by the reference and by every variant.
#pragma once

#include <cstdint>
#include <vector>

#include "proof/parity_call.h"
#include "proof/vectors/checks.h"

namespace tb::vectors {

struct KnownDot {
  uint32_t reference_bits;
  double sum;
  double magnitudes;  // the sum of the products' magnitudes
};

struct KnownProducts {
  const Format* weights;
  const Format* activations;
  Operands operands;           // with one token
  std::vector<KnownDot> dots;  // one for each row
};

// `count` rows of the format, one after another in the node's bytes.
RowList rows_in(const Node& node, const Format& format, int64_t k, int64_t count);

void check_products(const Case& item, const KnownProducts& known);

}  // namespace tb::vectors
