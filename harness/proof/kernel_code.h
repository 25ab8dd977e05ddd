// What a variant's machine code shows without being executed.
#pragma once

#include "proof/instruction.h"
#include "variants/variant.h"

namespace tb {

// Throws ProofFailure, which `subject` begins, for the highest instruction that the tier lacks.
void require_tier(std::span<const Instruction> code, const std::string& subject, const Tier& tier);

// Reads the code of a variant that can run here, and gives `proof` its fingerprints, unless the
// module has no section headers or only passes calls on. Returns whether `multiply` or `prepare`
// may use a variable that threads share. Throws ProofFailure if it can execute an instruction
// outside its tier.
bool examine_code(const Variant& variant, Proof& proof);

// Equal only for variants whose packers are known to give the same bytes.
std::string packer_identity(const Variant& variant);

}  // namespace tb
