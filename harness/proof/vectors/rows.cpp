// The kinds "dot" and "activation": single rows through quantizers, decoders and kernels.
#include <fmt/core.h>

#include "proof/vectors/products.h"

namespace tb::vectors {
namespace {

// Reports a skip, and gives null, for a format without reference code.
const Format* decodable_format(const Case& item, const Node& name) {
  const Format* format = name.format();
  if (format != nullptr && format->dequantize != nullptr) return format;
  item.skip("format", "no reference code reads " + name.text());
  return nullptr;
}

void check_decoder(const Case& item, const Format& format, const Row& row, const Node& expected) {
  item.check(fmt::format("{} decoder", format.name), [&] {
    std::vector<float> values(item.fields["n"].count());
    format.dequantize(row.data(), values.data(), std::ssize(values));
    return first_difference(std::as_bytes(std::span(values)), expected.bytes(4 * values.size()));
  });
}

void check_one_quantizer(const Case& item, const std::string& subject,
                         decltype(tb_quantizer::quantize) quantize, const Node& input,
                         const Row& expected) {
  item.check(subject, [&] {
    const std::vector<float> values = input.floats(item.fields["n"].count());
    Row row(expected.size(), kPoison);
    quantize(values.data(), row.data(), std::ssize(values));
    return first_difference(row, expected);
  });
}

// The reference's quantizer, and that of each module which holds one of the variants.
void check_quantizers(const Case& item, const Format& format, const Node& input,
                      const Row& expected) {
  const std::string subject = fmt::format("{} quantizer", format.name);
  if (format.quantize == nullptr) {
    item.skip(subject, fmt::format("nothing quantizes to {}", format.name));
    return;
  }
  check_one_quantizer(item, subject, format.quantize, input, expected);
  for (const Variant& variant : one_per_module(item.variants)) {
    for (const tb_quantizer* quantizer :
         std::span(variant.module->quantizers, variant.module->quantizer_count)) {
      if (format.name != quantizer->format) continue;
      check_one_quantizer(item, subject + "@" + variant.tier->name, quantizer->quantize, input,
                          expected);
    }
  }
}

// The bytes of a K-quant come from a search that the format leaves open.
bool has_fixed_quantizer(const Format& weights) { return !weights.name.ends_with("_k"); }

}  // namespace

void check_dot(const Case& item) {
  const Format* weights = decodable_format(item, item.file["format"]);
  const Format* activations = decodable_format(item, item.file["activation_format"]);
  if (weights == nullptr || activations == nullptr) return;
  const Node& fields = item.fields;
  const int64_t k = fields["n"].row_length(*weights);
  const KnownProducts known{
      .weights = weights,
      .activations = activations,
      .operands = {k, rows_in(fields["w_bytes"], *weights, k, 1),
                   rows_in(fields["a_bytes"], *activations, fields["n"].row_length(*activations),
                           1)},
      .dots = {{fields["dot_f32"].float_bits(), fields["dot_f64"].real(),
                fields["abs_sum_f64"].real()}},
  };
  item.check("block", [&] {
    const bool same = weights->gguf_type == item.file["gguf_type"].integer() &&
                      weights->block_elements == item.file["block_elems"].integer() &&
                      weights->block_bytes == item.file["block_bytes"].integer();
    return same ? "" : "the GGUF type or the block's size differs";
  });
  const Row& weight_row = known.operands.weights.distinct[0];
  check_decoder(item, *weights, weight_row, fields["w_dequant"]);
  if (fields.has("w_input") && has_fixed_quantizer(*weights)) {
    check_quantizers(item, *weights, fields["w_input"], weight_row);
  }
  if (fields.has("a_input")) {
    check_quantizers(item, *activations, fields["a_input"], known.operands.tokens.distinct[0]);
  }
  check_products(item, known);
}

void check_activation(const Case& item) {
  const Format* format = decodable_format(item, item.file["format"]);
  if (format == nullptr) return;
  const Node& fields = item.fields;
  const Row row = fields["bytes"].bytes(format->row_bytes(fields["n"].row_length(*format)));
  check_decoder(item, *format, row, fields["dequant"]);
  check_quantizers(item, *format, fields["input"], row);
}

}  // namespace tb::vectors
