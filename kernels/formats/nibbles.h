// Codes of four and five bits. A byte's nibbles are kBytes elements apart, and bit i of `high` is
// the fifth bit of element i.
#pragma once

#include <cstdint>

namespace tb {

template <int kBytes = 16>
void unpack_nibbles(const uint8_t* nibbles, int8_t* codes) {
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
  for (int byte = 0; byte < 4; ++byte) {
    for (int bit = 0; bit < 8; ++bit, ++codes)
      *codes = static_cast<int8_t>(*codes + (high[byte] >> bit & 1) * 16);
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
