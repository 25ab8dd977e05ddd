#include "proof/vectors/products.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace tb::vectors {
namespace {

// What the files' schema allows a float order other than the reference's.
constexpr double kRelativeTolerance = 2e-5;
constexpr double kAbsoluteTolerance = 1e-37;

std::string dot_problem(float result, const KnownDot& known, bool exact) {
  const bool right = exact ? std::bit_cast<uint32_t>(result) == known.reference_bits
                           : std::fabs(result - known.sum) <=
                                 kRelativeTolerance * known.magnitudes + kAbsoluteTolerance;
  return right
             ? ""
             : fmt::format("gives {}, not {}", result, std::bit_cast<float>(known.reference_bits));
}

std::string reference_problem(ReferenceDot dot, const KnownProducts& known) {
  const Operands& operands = known.operands;
  for (size_t r = 0; r < known.dots.size(); ++r) {
    const float result =
        dot(operands.weights.distinct[r].data(), operands.tokens.distinct[0].data(), operands.k);
    if (std::string problem = dot_problem(result, known.dots[r], true); !problem.empty()) {
      return problem;
    }
  }
  return {};
}

// Repeats the rows and the token, so that whole tiles see them as well as remainders.
std::string variant_problem(const tb_kernel& kernel, const KnownProducts& known) {
  Operands operands = known.operands;
  std::vector<uint32_t>& rows = operands.weights.order;
  while (std::ssize(rows) <= kernel.row_granule) rows.push_back(rows.size() % known.dots.size());
  GuardedCall call(kernel, 0);
  for (const int tokens : {1, kernel.tile_tokens + 1}) {
    operands.tokens.order.assign(tokens, 0);
    call.load(operands);
    call.prepare();
    const std::vector<float> results = call.multiply();
    for (size_t i = 0; i < results.size(); ++i) {
      std::string problem =
          dot_problem(results[i], known.dots[rows[i % rows.size()]], kernel.exactness == TB_EXACT);
      if (!problem.empty()) return problem;
    }
  }
  return call.stray_write();
}

// The descriptor flags that the case's content calls for.
uint32_t needed_flags(const Node& fields) {
  uint32_t flags = 0;
  for (const Node& flag : fields.has("flags") ? fields["flags"].items() : std::vector<Node>{}) {
    if (flag.text() == "a_minus128") flags |= TB_ACCEPTS_ACTIVATION_MINUS_128;
    if (flag.text() == "w_minus128") flags |= TB_ACCEPTS_WEIGHT_MINUS_128;
  }
  return flags;
}

// Rows with one scale per 128 are ordinary Q8_0 rows too.
bool can_read(const Variant& variant, const Format& activations) {
  return variant.activations == &activations ||
         (variant.activations->name == "q8_0" && activations.name == "q8_0_g128");
}

}  // namespace

RowList rows_in(const Node& node, const Format& format, int64_t k, int64_t count) {
  const size_t row_bytes = format.row_bytes(k);
  const Row all = node.bytes(count * row_bytes);
  RowList rows;
  for (uint32_t r = 0; std::cmp_less(r, count); ++r) {
    rows.distinct.emplace_back(all.data() + r * row_bytes, all.data() + (r + 1) * row_bytes);
    rows.order.push_back(r);
  }
  return rows;
}

void check_products(const Case& item, const KnownProducts& known) {
  const ReferenceDot reference = find_reference_dot(*known.weights, *known.activations);
  if (reference == nullptr) {
    item.skip("reference dot", fmt::format("nothing multiplies {} by {}", known.weights->name,
                                           known.activations->name));
    return;
  }
  item.check("reference dot", [&] { return reference_problem(reference, known); });
  const uint32_t needed = needed_flags(item.fields);
  for (const Variant& variant : item.variants) {
    if (variant.kernel == nullptr) continue;
    if (variant.format != known.weights || !can_read(variant, *known.activations)) continue;
    if ((needed & ~variant.kernel->flags) != 0) {
      item.skip(variant.id, "the kernel declares the code -128 unsupported");
    } else {
      item.check(variant.id, [&] { return variant_problem(*variant.kernel, known); });
    }
  }
}

}  // namespace tb::vectors
