// Tiers: simd
//
// Activations in the float formats. Compilers vectorize the reference of BF16 as it stands.
#include <tierbench/kernel.h>

#include "formats/bf16.h"
#include "formats/f16.h"
#include "formats/rows.h"
#include "tiers/vector.h"

namespace tb::activations::floats {

constexpr tb_quantizer kToF32 = {f32::Block::kName, quantize_blocks<f32::Block>};
constexpr tb_quantizer kToF16 = {f16::Block::kName, [](const float* values, void* row, int64_t k) {
                                   simd::store_halves(row, values, k);
                                 }};
constexpr tb_quantizer kToBf16 = {bf16::Block::kName, quantize_blocks<bf16::Block>};
TB_REGISTER_QUANTIZER(kToF32);
TB_REGISTER_QUANTIZER(kToF16);
TB_REGISTER_QUANTIZER(kToBf16);

}  // namespace tb::activations::floats
