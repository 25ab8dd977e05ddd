// Tiers: plain
//
// The tiers without vector operations quantize with the reference's source.
#include <tierbench/kernel.h>

#include "formats/bf16.h"
#include "formats/f16.h"
#include "formats/q8_0_g128.h"
#include "formats/q8_1.h"
#include "formats/q8_ks.h"
#include "formats/rows.h"

namespace tb::activations::ref {

template <class Block>
constexpr tb_quantizer kByBlocks = {Block::kName, quantize_blocks<Block>};
constexpr tb_quantizer kByPlanes = {q8_ks::Block::kName, q8_ks::quantize_row};

TB_REGISTER_QUANTIZER(kByBlocks<q8_0::Block>);
TB_REGISTER_QUANTIZER(kByBlocks<q8_0_g128::Block>);
TB_REGISTER_QUANTIZER(kByBlocks<q8_k::Block>);
TB_REGISTER_QUANTIZER(kByPlanes);
TB_REGISTER_QUANTIZER(kByBlocks<q8_1::Block>);
TB_REGISTER_QUANTIZER(kByBlocks<f32::Block>);
TB_REGISTER_QUANTIZER(kByBlocks<f16::Block>);
TB_REGISTER_QUANTIZER(kByBlocks<bf16::Block>);

}  // namespace tb::activations::ref
