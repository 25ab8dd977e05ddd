// The K-quant quantizers: each packs a fitted block into its format's bytes.
#include <cstring>

#include "formats/q2_k.h"
#include "formats/q3_k.h"
#include "formats/q4_k.h"
#include "formats/q5_k.h"
#include "formats/q6_k.h"

namespace tb {
namespace {

// Adds a field of element i to bytes that each hold 8 / Width elements, `Stride` apart.
template <int Width, int Stride>
void put_field(uint8_t* bytes, int i, int value) {
  constexpr int kPerByte = 8 / Width;
  const int field = value & ((1 << Width) - 1);
  bytes[Stride * (i / (Stride * kPerByte)) + i % Stride] |= field
                                                            << (Width * (i / Stride % kPerByte));
}

k_quant::AffineHeader pack_header(const k_quant::Affine<32>& fit) {
  k_quant::AffineHeader header = {fit.scale, fit.offset_scale};
  for (int g = 0; g < 4; ++g) {
    header.groups[g] = fit.scales[g] | (fit.scales[g + 4] >> 4) << 6;
    header.groups[g + 4] = fit.offsets[g] | (fit.offsets[g + 4] >> 4) << 6;
    header.groups[g + 8] = (fit.scales[g + 4] & 15) | (fit.offsets[g + 4] & 15) << 4;
  }
  return header;
}

}  // namespace

void q2_k::quantize(const float* values, Block& block) {
  const k_quant::Affine<16> fit = k_quant::fit_affine<16>(values, 3, 15);
  block = {.scale = fit.scale, .offset_scale = fit.offset_scale};
  for (int g = 0; g < 16; ++g) block.groups[g] = fit.scales[g] | fit.offsets[g] << 4;
  for (int i = 0; i < Block::kElements; ++i) put_field<2, 32>(block.codes, i, fit.codes[i]);
}

void q3_k::quantize(const float* values, Block& block) {
  const k_quant::Symmetric<16> fit = k_quant::fit_symmetric(values, 4, 32);
  block = {.scale = fit.scale};
  for (int g = 0; g < 16; ++g) {
    put_field<4, 8>(block.scales_low, g, fit.scales[g] + 32);
    put_field<2, 4>(block.scales_high, g, (fit.scales[g] + 32) >> 4);
  }
  for (int i = 0; i < Block::kElements; ++i) {
    put_field<2, 32>(block.low, i, fit.codes[i] + 4);
    put_field<1, 32>(block.high, i, (fit.codes[i] + 4) >> 2);
  }
}

void q4_k::quantize(const float* values, Block& block) {
  const k_quant::Affine<32> fit = k_quant::fit_affine<32>(values, 15, 63);
  block = {.header = pack_header(fit)};
  for (int i = 0; i < Block::kElements; ++i) put_field<4, 32>(block.nibbles, i, fit.codes[i]);
}

void q5_k::quantize(const float* values, Block& block) {
  const k_quant::Affine<32> fit = k_quant::fit_affine<32>(values, 31, 63);
  block = {.header = pack_header(fit)};
  for (int i = 0; i < Block::kElements; ++i) {
    put_field<4, 32>(block.nibbles, i, fit.codes[i]);
    put_field<1, 32>(block.high, i, fit.codes[i] >> 4);
  }
}

void q6_k::quantize(const float* values, Block& block) {
  const k_quant::Symmetric<16> fit = k_quant::fit_symmetric(values, 32, 128);
  block = {.scale = fit.scale};
  std::memcpy(block.scales, fit.scales, sizeof block.scales);
  for (int i = 0; i < Block::kElements; ++i) {
    put_field<4, 64>(block.low, i, fit.codes[i] + 32);
    put_field<2, 32>(block.high, i, (fit.codes[i] + 32) >> 4);
  }
}

}  // namespace tb
