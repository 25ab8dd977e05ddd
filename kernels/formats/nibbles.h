// Codes of four and five bits. A byte's nibbles are kBytes elements apart, and bit i of `high` is
// the fifth bit of element i.
#pragma once

#include <cstdint>
#include <cstring>

namespace tb {

template <int kBytes = 16>
void unpack_nibbles(const uint8_t* __restrict nibbles, int8_t* __restrict codes) {
  for (int i = 0; i < kBytes; ++i) {
    codes[i] = static_cast<int8_t>(nibbles[i] & 15);
    codes[i + kBytes] = static_cast<int8_t>(nibbles[i] >> 4);
  }
}

// code(i) is element i's. Only its low four bits are kept.
template <int kBytes = 16, class Code>
void pack_nibbles(uint8_t* nibbles, Code code) {
  for (int i = 0; i < kBytes; ++i)
    nibbles[i] = static_cast<uint8_t>((code(i) & 15) | (code(i + kBytes) & 15) << 4);
}

inline void unpack_five_bits(const uint8_t* nibbles, const uint8_t* high, int8_t* codes) {
  unpack_nibbles(nibbles, codes);
  for (int i = 0; i < 32; i += 4) {
    // The product has bit j of the four at bit 8 j + 4, and nothing else there.
    const uint32_t fifths = (high[i / 8] >> i % 8 & 15U) * 0x02040810U & 0x10101010U;
    uint32_t four = 0;
    std::memcpy(&four, codes + i, sizeof four);
    four |= fifths;
    std::memcpy(codes + i, &four, sizeof four);
  }
}

template <class Code>
void pack_five_bits(uint8_t* nibbles, uint8_t* high, Code code) {
  pack_nibbles(nibbles, code);
  for (int byte = 0; byte < 4; ++byte) {
    high[byte] = 0;
    for (int bit = 0; bit < 8; ++bit) high[byte] |= code(8 * byte + bit) >> 4 << bit;
  }
}

}  // namespace tb
