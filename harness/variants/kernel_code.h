// What a variant's machine code shows without being executed.
#pragma once

#include <optional>
#include <string>

#include "variants/variant.h"

namespace tb {

// Each is of all the instructions and constants that the routine and its size function can reach.
struct CodeFingerprints {
  std::string multiply;  // also of the descriptor's formats and granules
  std::string prepare;
  std::string pack;
};

struct KernelCode {
  CodeFingerprints fingerprints;
  std::string foreign_instruction;  // a sentence on one outside the tier; empty if there is none
  bool has_state = false;           // `multiply` or `prepare` uses a variable that threads share
};

// The variant can run here. Nothing if it has no module, or the module has no section headers.
std::optional<KernelCode> examine_code(const Variant& variant);

// Equal only for variants whose packers are known to give the same bytes.
std::string packer_identity(const Variant& variant);

}  // namespace tb
