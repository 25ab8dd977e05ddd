// The reference as a kernel, with hooks through which a test gives it a fault.
#pragma once

#include <tierbench/kernel.h>

#include <functional>

#include "formats/catalogue.h"
#include "proof/parity.h"
#include "variants/variant.h"

namespace tb::test {

// One at a time, because a descriptor's functions take no context.
class FaultyKernel {
 public:
  using Dot = std::function<float(const void* weights, const void* activations, int64_t k)>;

  explicit FaultyKernel(const char* weight_format = "q8_0", const char* activation_format = "q8_0")
      : weights(*find_format(weight_format)),
        activations(*find_format(activation_format)),
        reference(find_reference_dot(weights, activations)),
        dot(reference),
        descriptor{.name = "faulty",
                   .weight_format = weight_format,
                   .activation_format = activation_format,
                   .exactness =
                       activations.scale_group > find_format(weights.usual_activations)->scale_group
                           ? TB_REQUANTIZED
                           : TB_REORDERED,
                   .multiply = [](const tb_product* product) { current->multiply(*product); },
                   .row_granule = 1,
                   .token_granule = 1,
                   .tile_tokens = 1} {
    current = this;
  }
  FaultyKernel(const FaultyKernel&) = delete;
  FaultyKernel& operator=(const FaultyKernel&) = delete;

  void multiply_rightly(const tb_product& p) const {
    for (int64_t t = 0; t < p.tokens.count; ++t) {
      for (int64_t r = p.row_begin; r < p.row_end; ++r) {
        const char* row = static_cast<const char*>(p.weights) + r * weights.row_bytes(p.k);
        p.out[t * p.out_stride + r] = dot(row, p.tokens.quantized[t], p.k);
      }
    }
  }

  [[nodiscard]] Variant variant() const {
    return {.id = "faulty",
            .format = &weights,
            .activations = &activations,
            .tier = find_tier("scalar"),
            .kernel = &descriptor};
  }

  const Format& weights;
  const Format& activations;
  ReferenceDot reference;
  Dot dot;
  std::function<void(const tb_product&)> multiply = [this](const tb_product& product) {
    multiply_rightly(product);
  };
  tb_kernel descriptor;

 private:
  static inline const FaultyKernel* current = nullptr;
};

// How a check ends.
struct Outcome : Parity {
  Failure failure = Failure::kNone;
  std::string reason;
};

inline Outcome outcome_of(const std::function<void(Parity&)>& check) {
  Outcome outcome;
  try {
    check(outcome);
  } catch (const ProofFailure& failure) {
    outcome.failure = failure.kind;
    outcome.reason = failure.what();
  }
  return outcome;
}

inline decltype(ParityOptions::supply) only_cases(std::function<bool(const ParityCase&)> wanted) {
  return [wanted = std::move(wanted)](const ParityCase& shape, const auto& make) {
    return wanted(shape) ? std::optional(make()) : std::nullopt;
  };
}

inline Outcome parity_of(const tb_kernel& kernel, uint64_t seed, const ParityOptions& options) {
  return outcome_of([&](Parity& parity) { check_parity(kernel, seed, parity, options); });
}

}  // namespace tb::test
