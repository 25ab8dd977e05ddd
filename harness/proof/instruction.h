// Decodes machine code as far as the trace needs it. Both decoders work on any host.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "records/features.h"

namespace tb {

struct Instruction {
  std::string mnemonic;  // on AArch64, empty for all but those that kernels may declare
  int vector_bits = 0;
  std::string feature;  // what the CPU needs, as in /proc/cpuinfo; "base" for nothing
  // The encoding, without what depends on where the code lies. Empty for padding.
  std::string identity;
};

// Whether `code` starts with one of AVX-VNNI-INT8, which Zydis 4.0 predates.
bool is_vnni_int8(std::span<const uint8_t> code);

// The instruction at the start of `code`.
Instruction decode_x86(std::span<const uint8_t> code);
Instruction decode_aarch64(uint32_t word);

// Whether a CPU with these features has that one too.
bool implies_feature(const std::vector<std::string>& features, std::string_view feature);

}  // namespace tb
