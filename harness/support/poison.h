// The bytes that fill whatever a kernel must not read or write.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace tb {

using Bytes = std::span<std::byte>;

// As floats these bytes are NaN, which spoils any sum that reads them.
constexpr std::byte kPoison{0xff};

inline void poison(Bytes bytes) { std::ranges::fill(bytes, kPoison); }

// True for no bytes at all.
inline bool is_poison(Bytes bytes) {
  return bytes.empty() ||
         (bytes[0] == kPoison && std::equal(bytes.begin() + 1, bytes.end(), bytes.begin()));
}

}  // namespace tb
