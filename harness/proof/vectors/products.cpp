// The dot products of a case, by the reference and by every variant.
#include "proof/vectors/checks.h"

namespace tb::vectors {
namespace {

// What the files' schema allows a float order other than the reference's.
constexpr double kRelativeTolerance = 2e-5;
constexpr double kAbsoluteTolerance = 1e-37;

struct KnownDot {
  float reference;
  double sum;
  double magnitudes;  // the sum of the products' magnitudes

  void require_of(float result, bool exact) const {
    const bool right =
        exact ? std::bit_cast<uint32_t>(result) == std::bit_cast<uint32_t>(reference)
              : std::fabs(result - sum) <= kRelativeTolerance * magnitudes + kAbsoluteTolerance;
    if (!right) throw ArmFault(fmt::format("gives {}, not {}", result, reference));
  }
};

// A case of one row has single values in place of lists.
std::vector<KnownDot> known_dots(const Node& fields, size_t rows) {
  const auto column = [&](const char* key) {
    const std::vector nodes =
        fields[key].json.is_array() ? fields[key].items() : std::vector{fields[key]};
    fields[key].require(nodes.size() == rows,
                        fmt::format("expected {} entries, found {}", rows, nodes.size()));
    return nodes;
  };
  const std::vector<Node> references = column("dot_f32");
  const std::vector<Node> sums = column("dot_f64");
  const std::vector<Node> magnitudes = column("abs_sum_f64");
  std::vector<KnownDot> dots(rows);
  for (size_t r = 0; r < rows; ++r)
    dots[r] = {references[r].exact_float(), sums[r].real(), magnitudes[r].real()};
  return dots;
}

// Repeats the rows and the token, so that whole tiles see them as well as remainders.
void check_kernel(const tb_kernel& kernel, Operands operands, const std::vector<KnownDot>& dots) {
  std::vector<uint32_t>& rows = operands.weights.order;
  while (std::ssize(rows) <= kernel.row_granule) rows.push_back(rows.size() % dots.size());
  GuardedCall call(kernel, 0);
  for (const int tokens : {1, kernel.tile_tokens + 1}) {
    operands.tokens.order.assign(tokens, 0);
    call.load(operands);
    const std::vector<float> results = call.multiply();
    for (size_t i = 0; i < results.size(); ++i)
      dots[rows[i % rows.size()]].require_of(results[i], kernel.exactness == TB_EXACT);
  }
}

// The descriptor flags that the case's content calls for.
uint32_t needed_flags(const Node& fields) {
  uint32_t flags = 0;
  for (const Node& flag :
       fields.json.contains("flags") ? fields["flags"].items() : std::vector<Node>{}) {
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

void check_products(const Case& item, const Format& weights, const Format& activations,
                    const Operands& operands) {
  const std::vector<KnownDot> dots = known_dots(item.fields, operands.weights.size());
  const ReferenceDot reference = find_reference_dot(weights, activations);
  if (reference == nullptr) {
    item.skip("reference dot",
              fmt::format("nothing multiplies {} by {}", weights.name, activations.name));
    return;
  }
  item.check("reference dot", [&] {
    const Row& token = operands.tokens.distinct[0];
    for (size_t r = 0; r < dots.size(); ++r)
      dots[r].require_of(reference(operands.weights.distinct[r].data(), token.data(), operands.k),
                         true);
  });
  const uint32_t needed = needed_flags(item.fields);
  for (const Variant& variant : item.variants) {
    if (variant.kernel == nullptr || variant.format != &weights || !can_read(variant, activations))
      continue;
    if ((needed & ~variant.kernel->flags) != 0) {
      item.skip(variant.id, "the kernel declares the code -128 unsupported");
    } else {
      item.check(variant.id, [&] { check_kernel(*variant.kernel, operands, dots); });
    }
  }
}

}  // namespace tb::vectors
