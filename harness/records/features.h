// What is known of each CPU feature that a tier needs or a trace can name.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

struct CpuFeature {
  std::string_view name;        // as in /proc/cpuinfo
  std::string_view implied_by;  // "base": every CPU of the architecture has it
  bool is_step_up = false;      // it brings a faster way to multiply bytes
};

// In ascending order within each architecture.
inline constexpr auto kCpuFeatures = std::to_array<CpuFeature>({
    {"base"},
    {"sse2", "base"},
    {"sse3", "ssse3"},
    {"ssse3", "avx2", true},
    {"sse4_1", "avx2"},
    {"sse4_2", "avx2"},
    {"popcnt", "avx2"},
    {"movbe"},
    {"lzcnt"},
    {"bmi1"},
    {"bmi2"},
    {"avx", "avx2"},
    {"f16c"},
    {"fma"},
    {"avx2", "", true},
    {"avx_vnni", "", true},
    {"avx_vnni_int8"},
    {"avx512f"},
    {"avx512dq"},
    {"avx512bw"},
    {"avx512_vnni", "", true},
    {"avx512_bf16"},
    {"asimd", "base"},
    {"asimddp", "", true},
    {"i8mm", "", true},
});

// An unknown one comes last.
inline int feature_rank(std::string_view feature) {
  return static_cast<int>(std::ranges::find(kCpuFeatures, feature, &CpuFeature::name) -
                          kCpuFeatures.begin());
}

// Whether a CPU with these features has that one too.
inline bool implies_feature(const std::vector<std::string>& features, std::string_view feature) {
  if (feature == "base" || std::ranges::count(features, feature) > 0) return true;
  const auto* known = std::ranges::find(kCpuFeatures, feature, &CpuFeature::name);
  return known != kCpuFeatures.end() && implies_feature(features, known->implied_by);
}

}  // namespace tb
