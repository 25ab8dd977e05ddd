// What each result should be.
#pragma once

#include "proof/parity_call.h"
#include "proof/parity_cases.h"

namespace tb {

struct Expected {
  float reference = 0;  // `sum`, where the formats have no reference dot product
  double sum = 0;       // of the dequantized values' products
  // What rounding errors are in proportion to: the sum over blocks of max |weight| times
  // sum |activation|. The products alone would leave no room for a kernel's offset terms. With
  // Q8_1 it is raised until the tolerance covers the rounding of the stored sums too.
  double magnitude = 0;
  double squares = 0;          // the same terms, squared: independent errors grow with its root
  double largest_product = 0;  // of any weight and any activation
};

// Indexed by distinct token, then by distinct weight row.
using ExpectedResults = std::vector<std::vector<Expected>>;

ExpectedResults expected_results(const KernelFormats& formats, const Operands& operands);

std::vector<float> decoded(const Format& format, const Row& row);

// The share of `magnitude` that float rounding in any order can explain.
double rounding_tolerance(int64_t k);

}  // namespace tb
