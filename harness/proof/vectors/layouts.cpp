// The kinds "layout" and "activation_layout": interleaved rows, against the kernels that make them.
#include "proof/vectors/checks.h"
#include "support/sizes.h"
#include "variants/registry.h"

namespace tb::vectors {
namespace {

// The kernel whose `prepare` interleaves four tokens as Q8_0_4X8.
constexpr std::string_view kInterleavingKernel = "q1_0/mask@";

const Format& required_format(const Node& name) {
  const Format* format = find_format(lower_case(name.text()));
  name.require(format != nullptr && format->dequantize != nullptr, "no reference code reads it");
  return *format;
}

// Compares `expected` with a buffer of each variant that `uses` the layout.
void check_arrangement(const Case& item, const std::string& step, const Operands& operands,
                       const Row& expected, const std::function<bool(const Variant&)>& uses,
                       Bytes GuardedCall::* buffer) {
  bool used = false;
  for (const Variant& listed : item.variants) {
    if (!uses(listed)) continue;
    // This CPU may lack every tier that has the layout. An emulated one moves the same bytes.
    const Variant variant =
        listed.kernel != nullptr ? listed : emulated_variant(listed).value_or(listed);
    if (variant.kernel == nullptr) continue;
    used = true;
    item.check(fmt::format("{} of {}", step, variant.id), [&] {
      GuardedCall call(*variant.kernel, 0);
      call.load(operands);
      // A kernel may keep padding or sums of its own after the layout.
      const Bytes made = call.*buffer;
      require_bytes(made.first(std::min(made.size(), expected.size())), expected);
    });
  }
  if (!used) item.skip(step, "none of the variants that ran uses " + item.file["format"].text());
}

}  // namespace

void check_layout(const Case& item) {
  const Format& weights = required_format(item.file["base_format"]);
  const Format& activations = required_format(item.file["activation_format"]);
  const int64_t rows = item.fields["rows"].count();
  const Operands operands{item.fields["n"].count(), rows_in(item, "w_bytes", weights, rows),
                          rows_in(item, "a_bytes", activations, 1)};
  check_products(item, weights, activations, operands);
  // "Q8_0_R4" is the layout "r4" of Q8_0.
  const std::string name = lower_case(item.file["format"].text());
  const auto uses = [&](const Variant& variant) {
    return variant.format == &weights && variant.layout == name.substr(name.rfind('_') + 1);
  };
  check_arrangement(item, "pack", operands,
                    item.fields["w_packed"].array(rows * weights.row_bytes(operands.k)), uses,
                    &GuardedCall::weights);
}

void check_activation_layout(const Case& item) {
  const Node& fields = item.fields;
  const Format& format = required_format(item.file["base_format"]);
  const int64_t k = fields["n"].count();
  const RowList tokens = rows_in(item, "a_bytes", format, fields["rows"].count());
  const Row plain = fields["a_bytes"].array();
  check_quantizers(item, format, fields["a_input"], plain);
  // Zeros lengthen the rows to what any weight format can hold. The layout goes block by block, so
  // its first bytes stay the same.
  const auto padded = sizes::round_up<int64_t>(k, 256);
  Operands operands{padded, {{Row(format.row_bytes(padded))}, {0}}, tokens};
  for (Row& token : operands.tokens.distinct) token.resize(format.row_bytes(padded));
  check_arrangement(
      item, "prepare", operands, fields["a_packed"].array(plain.size()),
      [&](const Variant& variant) { return variant.id.starts_with(kInterleavingKernel); },
      &GuardedCall::prepared);
}

}  // namespace tb::vectors
