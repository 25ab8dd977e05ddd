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
  // `activations` names the type that the build turns them into. With `row_scales` it may round
  // both operands again, with one scale for a whole row.
  FloatParity(const Format& format, std::string_view activations, uint64_t seed,
              bool row_scales = false);

  // Its weights last until the next call.
  FloatOperands make(const ParityCase& shape, int64_t experts = 1);

  // `results` has a row for each of the routing's ids, and `route` names the code that made them.
  // The first result that no rounding explains fails the proof, and this returns false. One that
  // only rounding the weights to 8 bits explains marks the proof as requantizing, unless such
  // errors lean one way.
  bool check(const std::string& route, const ParityCase& shape, const FloatOperands& operands,
             std::span<const float> results, Proof& proof) const;

 private:
  RowList rows_from_samples(const ParityCase& shape);
  [[nodiscard]] double requantizing_limit(const ParityCase& shape, const Expected& expected) const;
  Row make_exact_token(DataKind data, int64_t k, std::vector<float>& values);
  Row make_token(DataKind data, int64_t k, std::vector<float>& values);

  const Format& format_;
  const Format& activations_;  // F32 where the build's own is unknown to us
  KernelFormats formats_;
  bool row_scales_;
  OperandSource source_;
  Random random_;
  Buffer weights_;
};

}  // namespace tb
