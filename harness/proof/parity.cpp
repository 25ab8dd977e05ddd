#include "proof/parity.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>

#include "proof/parity_data.h"
#include "proof/parity_oracle.h"

namespace tb {
namespace {

// Larger cases, which are there for a kernel's blocking, are not repeated in every position.
constexpr int64_t kSmallCaseMacs = 1 << 18;

std::string digits(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.9g", value);
  return text.data();
}

class ParityCheck {
 public:
  ParityCheck(const tb_kernel& kernel, uint64_t seed)
      : kernel_(kernel),
        source_(kernel, derive_seed(seed, "data")),
        call_(kernel, derive_seed(seed, "pieces")) {}

  void check_activation_scales() {
    const Format& own = *find_format(kernel_.activation_format);
    const Format& usual = *find_format(find_format(kernel_.weight_format)->usual_activations);
    if (own.scale_group > usual.scale_group && kernel_.exactness != TB_REQUANTIZED) {
      fail(Failure::kOverstatedExactness,
           "must declare itself requantized: " + std::string(own.name) +
               " has coarser scales than " + std::string(usual.name));
    }
  }

  void run(const ParityCase& shape) {
    ++parity_.cases;
    const Operands operands = source_.make(shape);
    expected_ = expected_results(kernel_, operands);
    differing_.assign(expected_.size() * expected_.front().size(), 0);
    run_placed(shape, operands, Position::kAtEnd, false);
    if (!shape.once) {
      run_placed(shape, operands, Position::kUnaligned, true);
      if (shape.macs() <= kSmallCaseMacs) run_placed(shape, operands, Position::kAtStart, false);
    }
    parity_.results += std::ssize(differing_);
    parity_.differing += std::ranges::count(differing_, 1);
  }

  [[nodiscard]] bool failed() const { return parity_.failure != Failure::kNone; }

  Parity finish() {
    if (kernel_.exactness == TB_EXACT && parity_.differing > 0) {
      fail(Failure::kOverstatedExactness,
           "declares itself exact, but " + std::to_string(parity_.differing) + " of " +
               std::to_string(parity_.results) + " results differ from the reference");
    }
    return parity_;
  }

 private:
  void run_placed(const ParityCase& shape, const Operands& operands, Position position,
                  bool split) {
    if (failed()) return;
    call_.load(operands, position, split);
    call_.prepare();
    const std::vector<float> results = call_.multiply();
    const std::string where = shape.describe() + (split ? ", unaligned and in pieces: " : ": ");
    if (!call_.stray_write().empty()) fail(Failure::kStrayWrite, where + call_.stray_write());
    if (!call_.float_control_change().empty())
      fail(Failure::kFloatControl, where + call_.float_control_change());

    for (int64_t t = 0; t < shape.tokens && !failed(); ++t) {
      const std::vector<Expected>& of_token = expected_[operands.tokens.order[t]];
      for (int64_t r = 0; r < shape.rows && !failed(); ++r) {
        const float result = results[t * shape.rows + r];
        const Expected& expected = of_token[operands.weights.order[r]];
        if (std::bit_cast<uint32_t>(result) != std::bit_cast<uint32_t>(expected.reference))
          differing_[operands.tokens.order[t] * of_token.size() + operands.weights.order[r]] = 1;
        if (const Failure failure = judge(shape, result, expected); failure != Failure::kNone) {
          fail(failure, where + "row " + std::to_string(r) + " of token " + std::to_string(t) +
                            " is " + digits(result) + "; the reference gives " +
                            digits(expected.reference) + " and float64 " + digits(expected.sum));
        }
      }
    }
  }

  Failure judge(const ParityCase& shape, float result, const Expected& expected) {
    const double error = std::fabs(result - expected.sum);
    if (expected.magnitude > 0 && std::isfinite(error)) {
      parity_.worst_error = std::max(parity_.worst_error, error / expected.magnitude);
    }
    if (shape.data == DataKind::kExactSums) {
      return error == 0 && result == expected.reference ? Failure::kNone : Failure::kWrongExactSum;
    }
    const double limit = rounding_tolerance(shape.k) * expected.magnitude;
    const bool close = error <= limit && std::fabs(result - expected.reference) <= 2 * limit;
    return close ? Failure::kNone : Failure::kWrongValue;
  }

  void fail(Failure failure, const std::string& reason) {
    if (failed()) return;
    parity_.failure = failure;
    parity_.reason = reason;
  }

  const tb_kernel& kernel_;
  OperandSource source_;
  GuardedCall call_;
  std::vector<std::vector<Expected>> expected_;
  std::vector<uint8_t> differing_;  // 1 for each of those that a result has differed from
  Parity parity_;
};

}  // namespace

Parity check_parity(const tb_kernel& kernel, uint64_t seed, const ParityOptions& options) {
  ParityCheck check(kernel, seed);
  check.check_activation_scales();
  Random random(derive_seed(seed, "shapes"));
  for (const ParityCase& shape : parity_cases(kernel, random)) {
    if (check.failed()) break;
    if (options.wanted && !options.wanted(shape)) continue;
    if (options.announce) options.announce(shape.describe());
    check.run(shape);
  }
  return check.finish();
}

}  // namespace tb
