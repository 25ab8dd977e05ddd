// Arms of the form ggml:DIR[@ISA].
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arms/arm_choice.h"
#include "arms/arm_text.h"
#include "variants/proof.h"

namespace tb {

// One for each CPU library if the ISA is "all". Without an ISA, the library that the build itself
// would load here. Throws InputError.
std::vector<ArmChoice> ggml_choices(const ArmText& arm, const Format& format,
                                    const ArmContext& context);

// The NAME of "ggml:{NAME}", a build that the command line gives; empty for any other arm.
std::string peer_name(const ArmText& arm);

ArmChoice reopen_ggml_arm(const ArmText& id, const Format& format, const FilePaths& files);

// The key of the proof of its graphs.
std::string matrix_proof_id(const ArmChoice& arm);

// That of its vec_dot, and that of its graphs.
std::vector<Proof> prove_ggml_arm(const ArmChoice& arm, uint64_t seed);

}  // namespace tb
