// F32, as blocks of one element.
#pragma once

namespace tb::f32 {

struct [[gnu::packed]] Block {
  static constexpr int kElements = 1;
  static constexpr const char* kName = "f32";
  float value;
};

inline void quantize(const float* value, Block& block) { block.value = *value; }
inline void dequantize(const Block& block, float* value) { *value = block.value; }

}  // namespace tb::f32
