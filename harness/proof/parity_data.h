// Valid rows of any format, of each kind of data.
#pragma once

#include <tierbench/kernel.h>

#include <vector>

#include "formats/catalogue.h"
#include "proof/parity_call.h"
#include "proof/parity_cases.h"
#include "support/random.h"

namespace tb {

class OperandSource {
 public:
  OperandSource(const tb_kernel& kernel, uint64_t seed);

  Operands make(const ParityCase& shape);

 private:
  Row weight_row(DataKind data, int64_t k);
  Row token_row(DataKind data, int64_t k);
  Row quantized_row(const Format& format, DataKind data, int64_t k, float deviation);
  std::vector<int8_t> token_codes(DataKind data, int64_t k);
  float scale_for(DataKind data);
  [[nodiscard]] int exact_amplitude(int64_t k) const;

  const Format& weights_;
  const Format& activations_;
  bool weights_avoid_minus_128_;
  int lowest_activation_;
  Random random_;
  std::vector<float> normals_;  // drawn once: drawing costs more than all the checking
  std::vector<Row> extreme_blocks_;
  float largest_weight_ = 0;  // at a scale of 1
};

}  // namespace tb
