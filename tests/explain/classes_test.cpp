#include <gtest/gtest.h>

#include "explain/listing.h"

namespace tb {
namespace {

TEST(InstructionClasses, OfBothArchitectures) {
  using enum InstructionClass;
  const std::tuple<const char*, const char*, InstructionClass> cases[] = {
      {"vpdpbusd", " zmm0,zmm1,[rax]", kMultiply},
      {"vfmadd231ps", " ymm0,ymm1,ymm2", kMultiply},
      {"vaddps", " ymm0,ymm1,ymm2", kVector},
      {"imul", " rax,rbx", kScalar},
      {"vpshufb", " ymm0,ymm1,ymm2", kShuffle},
      {"vpbroadcastd", " zmm0,[rax+0x4]", kLoad},
      {"vpbroadcastd", " zmm0,xmm1", kShuffle},
      {"vmovups", " [rsp+0x20],ymm1", kStore},
      {"movzx", " eax,[rdx]", kLoad},
      {"vcvtph2ps", " ymm0,[rdx]", kConvert},
      {"vpand", " ymm0,ymm1,ymm2", kVector},
      {"lea", " rax,[rax+rbx*2]", kScalar},
      {"prefetcht0", " [rax]", kLoad},
      {"sdot", " v0.4s, v1.16b, v2.4b[1]", kMultiply},
      {"ldp", " q0, q1, [x0]", kLoad},
      {"str", " q0, [sp, #16]", kStore},
      {"tbl", " v0.16b, {v1.16b}, v2.16b", kShuffle},
      {"mov", " v0.s[1], v1.s[0]", kVector},
      {"addp", " v0.8h, v1.8h, v2.8h", kVector},
      {"scvtf", " v0.4s, v1.4s", kConvert},
      {"mul", " x0, x1, x2", kScalar},
  };
  for (const auto& [mnemonic, operands, kind] : cases)
    EXPECT_EQ(name_of(class_of(mnemonic, operands)), name_of(kind)) << mnemonic << operands;
}

}  // namespace
}  // namespace tb
