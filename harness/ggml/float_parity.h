// Parity for code that takes floats and quantizes them itself, each build in its own way.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "machine/memory.h"
#include "model/routing.h"
#include "model/tensor.h"
#include "proof/parity.h"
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
  // Gives a row of results for each of the routing's ids.
  using Multiply = std::function<std::vector<float>(const FloatOperands&)>;

  FloatParity(const Format& format, uint64_t seed);

  // Its weights last until the next call.
  FloatOperands make(const ParityCase& shape, int64_t experts = 1);

  // Keeps the first failure, which `name` begins.
  void check(const std::string& name, const ParityCase& shape, int64_t experts,
             const Multiply& multiply);

  [[nodiscard]] const Parity& parity() const { return parity_; }

  // The first result that no rounding explains; empty if there is none.
  [[nodiscard]] const std::string& wrong() const { return wrong_; }

  // The first result that float rounding cannot explain, but rounding the weights to 8 bits can.
  [[nodiscard]] const std::string& requantized() const { return requantized_; }

 private:
  Row make_token(DataKind data, int64_t k, std::vector<float>& values);
  void judge(const ParityCase& shape, float result, const Expected& expected,
             const std::function<std::string()>& where);

  const Format& format_;
  const Format& activations_;
  tb_kernel formats_;  // a descriptor that names them, and no more
  OperandSource source_;
  Random random_;
  Buffer weights_;
  Parity parity_;
  std::string wrong_;
  std::string requantized_;
};

}  // namespace tb
