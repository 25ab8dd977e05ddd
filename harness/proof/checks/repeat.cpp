#include "proof/checks/repeat.h"

#include <algorithm>
#include <bit>

#include "proof/checks/projection.h"
#include "support/random.h"

namespace tb {
namespace {

ComputedProduct computed(const Product& product, const float* input, int64_t tokens) {
  const Matrix& matrix = *product.matrix;
  const Tensor all{"", matrix.format, matrix.k, matrix.rows, matrix.count, matrix.plain};
  ComputedProduct result{.weights = one_matrix(all, product.expert), .out = product.out};
  if (product.list.empty()) result.inputs = rows_of(input, tokens, matrix.k);
  for (const int32_t row : product.list) result.inputs.push_back(input + row * matrix.k);
  return result;
}

}  // namespace

void check_each_product(Multiplier& multiplier, const tb_kernel& own, uint64_t seed,
                        const std::function<void()>& call) {
  Random random(seed);
  const auto inspect = [&](const Dispatch& done) {
    const tb_kernel& kernel = *done.products.front().matrix->kernel;
    try {
      done.margins.check();
      for (const Product& product : done.products) {
        check_by_projection(computed(product, done.input, done.tokens), kernel, random.next(),
                            multiplier.pool());
      }
    } catch (const ArmFault& fault) {
      if (&kernel == &own) throw;
      throw std::runtime_error(fmt::format("{}/{}, which runs beside the arms, {}",
                                           kernel.weight_format, kernel.name, fault.what()));
    }
  };
  multiplier.inspect_during(call, inspect);
}

void require_same_output(std::span<const float> timed, std::span<const float> repeated) {
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  const auto [first, second] = std::ranges::mismatch(timed, repeated, {}, bits, bits);
  if (first == timed.end()) return;
  throw ArmFault(fmt::format(
      "gives two results for one input: output {} is {:.9g} in the timed call, and {:.9g} in a "
      "repeat that passes the check",
      first - timed.begin(), *first, *second));
}

}  // namespace tb
