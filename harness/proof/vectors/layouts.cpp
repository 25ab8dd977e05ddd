// The kinds "layout" and "activation_layout": interleaved rows, against the kernels that make them.
#include <fmt/core.h>

#include "proof/vectors/products.h"
#include "support/sizes.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb::vectors {
namespace {

// The kernel whose `prepare` interleaves four tokens as Q8_0_4X8.
constexpr std::string_view kInterleavingKernel = "q1_0/mask@";

const Format& required_format(const Node& name) {
  const Format* format = name.format();
  if (format == nullptr || !format->has_kernels()) name.refuse("no kernel has this format");
  return *format;
}

// "Q8_0_R4" is the layout "r4" of Q8_0.
std::string layout_name(const Node& file) {
  const std::string whole = file["format"].text();
  return lower_case(whole.substr(whole.rfind('_') + 1));
}

std::vector<KnownDot> known_dots(const Node& fields, size_t rows) {
  const std::vector<Node> bits = fields["dot_f32"].items(rows);
  const std::vector<Node> sums = fields["dot_f64"].items(rows);
  const std::vector<Node> magnitudes = fields["abs_sum_f64"].items(rows);
  std::vector<KnownDot> dots(rows);
  for (size_t r = 0; r < rows; ++r) {
    dots[r] = {bits[r].float_bits(), sums[r].real(), magnitudes[r].real()};
  }
  return dots;
}

// Compares `expected` with what `arrange` gives for each variant that `uses` the layout.
void check_arrangement(const Case& item, const std::string& step, const Operands& operands,
                       const Row& expected, const std::function<bool(const Variant&)>& uses,
                       const std::function<Bytes(GuardedCall&)>& arrange) {
  bool used = false;
  for (const Variant& listed : item.variants) {
    if (!uses(listed)) continue;
    // A layout may belong to tiers that this CPU lacks alone, and moving bytes needs none of them.
    const Variant variant =
        listed.kernel != nullptr ? listed : emulated_variant(listed).value_or(listed);
    if (variant.kernel == nullptr) continue;
    used = true;
    item.check(fmt::format("{} of {}", step, variant.id), [&] {
      GuardedCall call(*variant.kernel, 0);
      call.load(operands);
      // A kernel may keep padding or sums of its own after the layout.
      const Bytes made = arrange(call);
      return first_difference(made.first(std::min(made.size(), expected.size())), expected);
    });
  }
  if (!used) item.skip(step, "none of the variants that ran uses " + item.file["format"].text());
}

}  // namespace

void check_layout(const Case& item) {
  const Node& fields = item.fields;
  const Format& weights = required_format(item.file["base_format"]);
  const Format* activations = item.file["activation_format"].format();
  if (activations == nullptr || activations->scale_group == 0)
    item.file["activation_format"].refuse("not an activation format");
  const int64_t k = fields["n"].row_length(weights);
  const int64_t rows = fields["rows"].count();
  const KnownProducts known{
      .weights = &weights,
      .activations = activations,
      .operands = {k, rows_in(fields["w_bytes"], weights, k, rows),
                   rows_in(fields["a_bytes"], *activations, fields["n"].row_length(*activations),
                           1)},
      .dots = known_dots(fields, rows),
  };
  check_products(item, known);
  check_arrangement(
      item, "pack", known.operands, fields["w_packed"].bytes(rows * weights.row_bytes(k)),
      [&](const Variant& variant) {
        return variant.format == &weights && variant.layout == layout_name(item.file);
      },
      [](GuardedCall& call) { return call.weights(); });
}

void check_activation_layout(const Case& item) {
  const Node& fields = item.fields;
  const Format& format = required_format(item.file["base_format"]);
  const int64_t k = fields["n"].row_length(format);
  const int64_t rows = fields["rows"].count();
  item.check(fmt::format("{} quantizer", format.name), [&] {
    const Row expected = fields["a_bytes"].bytes(rows * format.row_bytes(k));
    Row quantized(expected.size());
    format.quantize(fields["a_input"].floats(rows * k).data(), quantized.data(), rows * k);
    return first_difference(quantized, expected);
  });
  // Zeros lengthen the rows to what any weight format can hold. The layout goes block by block, so
  // its first bytes stay the same.
  const auto padded = sizes::round_up<int64_t>(k, 256);
  Operands operands{
      padded, {{Row(format.row_bytes(padded))}, {0}}, rows_in(fields["a_bytes"], format, k, rows)};
  for (Row& token : operands.tokens.distinct) token.resize(format.row_bytes(padded));
  check_arrangement(
      item, "prepare", operands, fields["a_packed"].bytes(rows * format.row_bytes(k)),
      [&](const Variant& variant) { return variant.id.starts_with(kInterleavingKernel); },
      [](GuardedCall& call) { return call.prepare(); });
}

}  // namespace tb::vectors
