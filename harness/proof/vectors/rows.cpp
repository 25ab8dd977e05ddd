// The kinds "dot" and "activation": single rows through quantizers, decoders and kernels.
#include "proof/parity_oracle.h"
#include "proof/vectors/checks.h"

namespace tb::vectors {
namespace {

// Reports a skip, and gives null, for a format without reference code.
const Format* decodable_format(const Case& item, const Node& name) {
  const Format* format = find_format(lower_case(name.text()));
  if (format != nullptr && format->dequantize != nullptr) return format;
  item.skip("format", "no reference code reads " + name.text());
  return nullptr;
}

void check_decoder(const Case& item, const Format& format, const Row& row, const Node& expected) {
  item.check(fmt::format("{} decoder", format.name), [&] {
    const std::vector<float> values = decoded(format, row);
    require_bytes(std::as_bytes(std::span(values)), expected.array(sizeof(float) * values.size()));
  });
}

// The bytes of a K-quant or an I-quant come from a search that the format leaves open.
bool has_fixed_quantizer(const Format& weights) {
  return !weights.name.ends_with("_k") && !weights.name.starts_with("iq");
}

}  // namespace

void require_bytes(std::span<const std::byte> got, std::span<const std::byte> expected) {
  if (got.size() != expected.size())
    throw ArmFault(fmt::format("{} bytes, not {}", got.size(), expected.size()));
  const auto at = std::ranges::mismatch(got, expected).in1;
  if (at != got.end()) throw ArmFault(fmt::format("byte {} differs", at - got.begin()));
}

RowList rows_in(const Case& item, const char* key, const Format& format, int64_t count) {
  const int64_t k = item.fields["n"].count();
  item.fields["n"].require(
      format.holds(k), fmt::format("a row of {} is a multiple of {} elements, not {}", format.name,
                                   format.block_elements, k));
  const size_t row_bytes = format.row_bytes(k);
  const Row all = item.fields[key].array(count * row_bytes);
  RowList rows;
  for (uint32_t r = 0; std::cmp_less(r, count); ++r) {
    rows.distinct.emplace_back(all.data() + r * row_bytes, all.data() + (r + 1) * row_bytes);
    rows.order.push_back(r);
  }
  return rows;
}

void check_quantizers(const Case& item, const Format& format, const Node& input,
                      const Row& expected) {
  const std::string subject = fmt::format("{} quantizer", format.name);
  if (format.quantize == nullptr) {
    item.skip(subject, fmt::format("nothing quantizes to {}", format.name));
    return;
  }
  const auto values =
      input.array<float>(expected.size() / format.block_bytes * format.block_elements);
  const auto check = [&](const std::string& tier, auto quantize) {
    item.check(subject + tier, [&] {
      Row row(expected.size(), kPoison);
      quantize(values.data(), row.data(), std::ssize(values));
      require_bytes(row, expected);
    });
  };
  check("", format.quantize);
  for (const Variant& variant : one_per_module(item.variants)) {
    for (const tb_quantizer* quantizer :
         std::span(variant.module->quantizers, variant.module->quantizer_count)) {
      if (format.name == quantizer->format) check("@" + variant.tier->name, quantizer->quantize);
    }
  }
}

void check_dot(const Case& item) {
  const Format* weights = decodable_format(item, item.file["format"]);
  const Format* activations = decodable_format(item, item.file["activation_format"]);
  if (weights == nullptr || activations == nullptr) return;
  const Node& fields = item.fields;
  const Operands operands{fields["n"].count(), rows_in(item, "w_bytes", *weights, 1),
                          rows_in(item, "a_bytes", *activations, 1)};
  item.check("block", [&] {
    const bool same = weights->gguf_type == item.file["gguf_type"].integer() &&
                      weights->block_elements == item.file["block_elems"].integer() &&
                      weights->block_bytes == item.file["block_bytes"].integer();
    if (!same) throw ArmFault("the GGUF type or the block's size differs");
  });
  check_decoder(item, *weights, operands.weights.distinct[0], fields["w_dequant"]);
  if (fields.json.contains("w_input") && has_fixed_quantizer(*weights))
    check_quantizers(item, *weights, fields["w_input"], operands.weights.distinct[0]);
  if (fields.json.contains("a_input"))
    check_quantizers(item, *activations, fields["a_input"], operands.tokens.distinct[0]);
  check_products(item, *weights, *activations, operands);
}

void check_activation(const Case& item) {
  const Format* format = decodable_format(item, item.file["format"]);
  if (format == nullptr) return;
  const Row row = rows_in(item, "bytes", *format, 1).distinct[0];
  check_decoder(item, *format, row, item.fields["dequant"]);
  check_quantizers(item, *format, item.fields["input"], row);
}

}  // namespace tb::vectors
