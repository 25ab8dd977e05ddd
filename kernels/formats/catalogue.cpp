#include "formats/catalogue.h"

#include <algorithm>
#include <cstring>

#include "formats/decode_only.h"
#include "formats/floats.h"
#include "formats/pq2_0.h"
#include "formats/ptq1_0.h"
#include "formats/q1_0.h"
#include "formats/q2_0.h"
#include "formats/q3_k.h"
#include "formats/q4_0.h"
#include "formats/q4_k.h"
#include "formats/q5_k.h"
#include "formats/q6_k.h"
#include "formats/q8_0.h"
#include "formats/q8_0_by_k.h"
#include "formats/q8_0_g128.h"
#include "formats/q8_k.h"
#include "formats/q8_ks.h"
#include "formats/rows.h"
#include "formats/tq1_0.h"
#include "formats/tq2_0.h"

namespace tb {
namespace {

constexpr int kNotStored = -1;

template <class Block>
Format decodable(int gguf_type) {
  return {
      .name = Block::kName,
      .gguf_type = gguf_type,
      .block_elements = Block::kElements,
      .block_bytes = sizeof(Block),
      .dequantize = dequantize_blocks<Block>,
  };
}

template <class Block>
Format quantizable(int gguf_type) {
  Format format = decodable<Block>(gguf_type);
  format.quantize = quantize_blocks<Block>;
  return format;
}

template <class Block, class Activations>
Format weight_format(int gguf_type) {
  Format format = quantizable<Block>(gguf_type);
  format.usual_activations = Activations::kName;
  if constexpr (requires { &Block::header; }) {
    format.half_offsets = {offsetof(Block, header.scale), offsetof(Block, header.offset_scale)};
  } else {
    format.half_offsets = {offsetof(Block, scale)};
  }
  return format;
}

template <int ScaleGroup>
Format with_q8_0_encoder(Format format) {
  format.scale_group = ScaleGroup;
  format.encode = [](const int8_t* codes, const float* scales, void* row, int64_t k) {
    auto* block = static_cast<q8_0::Block*>(row);
    for (int64_t i = 0; i < k; i += q8_0::Block::kElements, ++block) {
      block->scale = to_half(scales[i / ScaleGroup]);
      std::memcpy(block->codes, codes + i, sizeof block->codes);
    }
  };
  return format;
}

Format q8_k_format() {
  Format format = quantizable<q8_k::Block>(15);
  format.scale_group = q8_k::Block::kElements;
  format.encode = [](const int8_t* codes, const float* scales, void* row, int64_t k) {
    auto* block = static_cast<q8_k::Block*>(row);
    for (int64_t i = 0; i < k; i += q8_k::Block::kElements, ++block) {
      block->scale = *scales++;
      std::memcpy(block->codes, codes + i, sizeof block->codes);
      q8_k::fill_sums(block->codes, q8_k::Block::kElements, block->sums);
    }
  };
  return format;
}

Format q8_ks_format() {
  Format format = {q8_ks::Block::kName,  kNotStored,          q8_ks::Block::kElements,
                   sizeof(q8_ks::Block), q8_ks::quantize_row, q8_ks::dequantize_row};
  format.scale_group = q8_ks::kScaleGroup;
  format.encode = [](const int8_t* codes, const float* scales, void* row, int64_t k) {
    const q8_ks::WritableRow planes(row, k);
    std::memcpy(planes.scales, scales, k / q8_ks::kScaleGroup * sizeof(float));
    std::memcpy(planes.codes, codes, k);
    q8_k::fill_sums(codes, k, planes.sums);
  };
  return format;
}

struct Pairing {
  std::string_view weights;
  std::string_view activations;
  ReferenceDot dot;
};

template <class Weights, class Activations,
          float (*Dot)(const Weights*, const Activations*, int64_t)>
constexpr Pairing pairing() {
  return {Weights::kName, Activations::kName, [](const void* w, const void* a, int64_t k) {
            return Dot(static_cast<const Weights*>(w), static_cast<const Activations*>(a), k);
          }};
}

constexpr Pairing kPairings[] = {
    pairing<q8_0::Block, q8_0::Block, q8_0::reference_dot>(),
    pairing<q4_0::Block, q8_0::Block, q4_0::reference_dot>(),
    pairing<q1_0::Block, q8_0::Block, q1_0::reference_dot>(),
    pairing<q2_0::Block, q8_0::Block, q2_0::reference_dot>(),
    pairing<pq2_0::Block, q8_0::Block, pq2_0::reference_dot>(),
    pairing<ptq1_0::Block, q8_0::Block, ptq1_0::reference_dot>(),
    pairing<q8_0::Block, q8_k::Block, q8_0::reference_dot>(),
    pairing<q3_k::Block, q8_k::Block, q3_k::reference_dot>(),
    pairing<q4_k::Block, q8_k::Block, q4_k::reference_dot>(),
    pairing<q5_k::Block, q8_k::Block, q5_k::reference_dot>(),
    pairing<q6_k::Block, q8_k::Block, q6_k::reference_dot>(),
    pairing<tq1_0::Block, q8_k::Block, tq1_0::reference_dot>(),
    pairing<tq2_0::Block, q8_k::Block, tq2_0::reference_dot>(),
    pairing<q8_0::Block, q8_ks::Block, q8_0::reference_dot>(),
    pairing<q3_k::Block, q8_ks::Block, q3_k::reference_dot>(),
    pairing<q4_k::Block, q8_ks::Block, q4_k::reference_dot>(),
};

}  // namespace

std::span<const Format> all_formats() {
  static const std::vector<Format> formats = {
      with_q8_0_encoder<q8_0::Block::kElements>(weight_format<q8_0::Block, q8_0::Block>(8)),
      weight_format<q4_0::Block, q8_0::Block>(2),
      weight_format<q3_k::Block, q8_k::Block>(11),
      weight_format<q4_k::Block, q8_k::Block>(12),
      weight_format<q5_k::Block, q8_k::Block>(13),
      weight_format<q6_k::Block, q8_k::Block>(14),
      weight_format<q1_0::Block, q8_0::Block>(41),
      weight_format<q2_0::Block, q8_0::Block>(42),
      weight_format<pq2_0::Block, q8_0::Block>(142),
      weight_format<ptq1_0::Block, q8_0::Block>(143),
      weight_format<tq1_0::Block, q8_k::Block>(34),
      weight_format<tq2_0::Block, q8_k::Block>(35),
      q8_k_format(),
      q8_ks_format(),
      with_q8_0_encoder<q8_0_g128::Block::kElements>(quantizable<q8_0_g128::Block>(kNotStored)),
      quantizable<f32::Block>(0),
      quantizable<f16::Block>(1),
      quantizable<bf16::Block>(30),
      decodable<decode_only::Q41>(3),
      decodable<decode_only::Q50>(6),
      decodable<decode_only::Q51>(7),
      decodable<decode_only::Q2K>(10),
      decodable<decode_only::Iq4Nl>(20),
      decodable<decode_only::Mxfp4>(39),
      // Known by their size alone: GGUF type, elements and bytes of a block.
      {"q8_1", 9, 32, 36},
      {"iq2_xxs", 16, 256, 66},
      {"iq2_xs", 17, 256, 74},
      {"iq3_xxs", 18, 256, 98},
      {"iq1_s", 19, 256, 50},
      {"iq3_s", 21, 256, 110},
      {"iq2_s", 22, 256, 82},
      {"iq4_xs", 23, 256, 136},
      {"i8", 24, 1, 1},
      {"i16", 25, 1, 2},
      {"i32", 26, 1, 4},
      {"i64", 27, 1, 8},
      {"f64", 28, 1, 8},
      {"iq1_m", 29, 256, 56},
      {"nvfp4", 40, 64, 36},
  };
  return formats;
}

const Format* find_format(std::string_view name) {
  const auto formats = all_formats();
  const auto found = std::ranges::find(formats, name, &Format::name);
  return found == formats.end() ? nullptr : &*found;
}

const Format* find_gguf_type(int type) {
  const auto formats = all_formats();
  const auto found = std::ranges::find(formats, type, &Format::gguf_type);
  return type < 0 || found == formats.end() ? nullptr : &*found;
}

ReferenceDot find_reference_dot(const Format& weights, const Format& activations) {
  // A Q8_0_G128 row is a Q8_0 row whose scales happen to repeat.
  const std::string_view read_as =
      activations.name == q8_0_g128::Block::kName ? q8_0::Block::kName : activations.name;
  for (const Pairing& pair : kPairings) {
    if (pair.weights == weights.name && pair.activations == read_as) return pair.dot;
  }
  return nullptr;
}

}  // namespace tb
