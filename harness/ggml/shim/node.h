// One node of a graph, as it crosses between a build and the harness. records/op.h explains the
// fields.
#pragma once

#include <cstdint>

namespace tb::shim {

inline constexpr int kMostSources = 16;
inline constexpr int kParameterWords = 16;

struct Values {
  double low = -4;
  double high = 4;
  double mean = 0;
  double deviation = 1;
  int64_t visible = 0;
};

struct Operand {
  int32_t type = -1;  // its number in GGUF; -1 for an absent source
  int64_t sizes[4] = {};
  int64_t strides[4] = {};
  Values values = {};
};

struct Node {
  char op[48] = {};
  char function[48] = {};
  int32_t type = 0;  // that it is about: a cache's, where it reads or writes one
  int32_t parameters[kParameterWords] = {};
  Operand result;
  Operand sources[kMostSources] = {};
};

}  // namespace tb::shim
