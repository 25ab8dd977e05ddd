// Valid rows of any format, of each kind of data.
//
// A format's decoder tells which bytes are valid, so its elements may be scaled integers, floats or
// entries of a table. `half_offsets` and `encode` are used if the format has them.
#pragma once

#include <map>

#include "proof/parity_call.h"
#include "proof/parity_cases.h"

namespace tb {

// Not every pattern of bytes is valid in a format that only a build knows, but its own rows are.
Row sample_row(const Format& format, DataKind data, int64_t k, Random& random);

class OperandSource {
 public:
  OperandSource(const KernelFormats& formats, uint64_t seed);

  Operands make(const ParityCase& shape);

 private:
  Row weight_row(DataKind data, int64_t k);
  Row token_row(DataKind data, int64_t k);
  Row quantized_row(const Format& format, DataKind data, int64_t k, float deviation);
  std::vector<int8_t> token_codes(DataKind data, int64_t k);
  float scale_for(DataKind data);
  float make_suitable(const Format& format, DataKind data, Row& row);

  KernelFormats formats_;
  Random random_;
  std::vector<float> normals_;  // drawn once: drawing costs more than all the checking
  std::vector<Row> extreme_blocks_;
  std::map<std::pair<const Format*, DataKind>, std::vector<Row>> suitable_blocks_;
  float largest_weight_ = 0;  // in the case being made
};

}  // namespace tb
