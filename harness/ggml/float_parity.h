// Parity for code that takes floats and quantizes them itself, each build in its own way.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "machine/memory.h"
#include "model/routing.h"
#include "model/tensor.h"
#include "proof/parity_data.h"
#include "proof/parity_oracle.h"

namespace tb {

struct FloatOperands {
  Tensor weights;
  // Any quantizer that scales groups of 32 or more by their peak, and rounds to nearest, turns
  // these into the values that `quantized` holds.
  std::vector<float> input;
  Routing routing;
  Operands quantized;
};

class FloatParity {
 public:
  FloatParity(const Format& format, uint64_t seed);

  // Its weights last until the next call.
  FloatOperands make(const ParityCase& shape, int64_t experts = 1);

  // `results` has a row for each of the routing's ids, and `route` names the code that made them.
  // The first result that no rounding explains fails the proof, and this returns false. One that
  // only rounding the weights to 8 bits explains marks the proof as requantizing.
  bool check(const std::string& route, const ParityCase& shape, const FloatOperands& operands,
             std::span<const float> results, Proof& proof) const;

 private:
  Row make_token(DataKind data, int64_t k, std::vector<float>& values);

  const Format& format_;
  const Format& activations_;
  tb_kernel formats_;  // a descriptor that names them, and no more
  OperandSource source_;
  Random random_;
  Buffer weights_;
};

}  // namespace tb
