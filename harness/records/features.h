// The CPU features that a trace can name, in ascending order.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace tb {

inline constexpr auto kFeatureOrder = std::to_array<std::string_view>(
    {"base",     "sse2",     "sse3",        "ssse3",    "sse4_1",        "sse4_2",
     "popcnt",   "movbe",    "lzcnt",       "bmi1",     "bmi2",          "avx",
     "f16c",     "fma",      "avx2",        "avx_vnni", "avx_vnni_int8", "avx512f",
     "avx512dq", "avx512bw", "avx512_vnni", "asimd",    "asimddp",       "i8mm"});

// An unknown one comes last.
inline int feature_rank(std::string_view feature) {
  return static_cast<int>(std::ranges::find(kFeatureOrder, feature) - kFeatureOrder.begin());
}

}  // namespace tb
