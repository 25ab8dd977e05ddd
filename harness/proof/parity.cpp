#include "proof/parity.h"

#include <bit>
#include <cstdio>
#include <set>

#include "proof/parity_data.h"

namespace tb {
namespace {

// Larger cases, which are there for a kernel's blocking, are not repeated in every position.
constexpr int64_t kSmallCaseMacs = 1 << 18;

void check_result(const ParityCase& shape, int64_t index, float result, const Expected& expected) {
  const bool exact = shape.data == DataKind::kExactSums;
  const double limit = exact ? 0 : rounding_tolerance(shape.k) * expected.magnitude;
  if (std::fabs(result - expected.sum) <= limit &&
      std::fabs(result - expected.reference) <= 2 * limit) {
    return;
  }
  std::array<char, 160> text{};
  std::snprintf(text.data(), text.size(),
                "row %ld of token %ld is %.9g; the reference gives %.9g and float64 %.9g",
                index % shape.rows, index / shape.rows, result, expected.reference, expected.sum);
  throw ProofFailure(exact ? Failure::kWrongExactSum : Failure::kWrongValue, text.data());
}

void run_case(const ParityCase& shape, const Operands& operands, const ExpectedResults& all,
              GuardedCall& call, const Announce& announce, Parity& parity) {
  std::set<const Expected*> differing;
  const auto run_at = [&](Position position, const char* how) {
    run_step(announce, shape.describe() + how, [&] {
      call.load(operands, position);
      const std::vector<float> results = call.multiply();
      for (int64_t i = 0; i < std::ssize(results); ++i) {
        const Expected& expected =
            all[operands.tokens.order[i / shape.rows]][operands.weights.order[i % shape.rows]];
        if (std::bit_cast<uint32_t>(results[i]) != std::bit_cast<uint32_t>(expected.reference))
          differing.insert(&expected);
        const double error = std::fabs(results[i] - expected.sum) / expected.magnitude;
        if (std::isfinite(error)) parity.worst_error = std::max(parity.worst_error, error);
        check_result(shape, i, results[i], expected);
      }
    });
  };
  ++parity.cases;
  run_at(Position::kAtEnd, "");
  if (!shape.once) run_at(Position::kUnaligned, ", unaligned and in pieces");
  if (!shape.once && shape.macs() <= kSmallCaseMacs) run_at(Position::kAtStart, "");
  parity.results += std::ssize(all) * std::ssize(all.front());
  parity.differing += std::ssize(differing);
}

}  // namespace

void check_parity(const tb_kernel& kernel, uint64_t seed, Parity& parity,
                  const ParityOptions& options) {
  const KernelFormats formats = options.formats ? *options.formats : KernelFormats(kernel);
  const Format& own = formats.activations;
  const std::string usual(formats.weights.usual_activations);
  if (kernel.exactness != TB_REQUANTIZED && !usual.empty() && own.name != usual &&
      own.scale_group > find_format(usual)->scale_group) {
    throw ProofFailure(Failure::kOverstatedExactness,
                       "must declare itself requantized: " + std::string(own.name) +
                           " has coarser scales than " + usual);
  }

  OperandSource source(formats, derive_seed(seed, "data"));
  GuardedCall call(kernel, derive_seed(seed, "pieces"));
  Random random(derive_seed(seed, "shapes"));
  for (ParityCase shape : parity_cases(kernel, formats.shortest_row(), random)) {
    if (shape.data == DataKind::kExactSums && !formats.has_exact_sums())
      shape.data = DataKind::kQuantized;
    const auto make = [&] {
      const Operands operands = source.make(shape);
      return CaseData(operands, expected_results(formats, operands));
    };
    if (const auto data = options.supply ? options.supply(shape, make) : make())
      run_case(shape, data->first, data->second, call, options.announce, parity);
  }
  if (kernel.exactness == TB_EXACT && parity.differing > 0) {
    throw ProofFailure(Failure::kOverstatedExactness,
                       "declares itself exact, but " + std::to_string(parity.differing) + " of " +
                           std::to_string(parity.results) + " results differ from the reference");
  }
}

}  // namespace tb
