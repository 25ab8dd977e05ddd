// What a variant's machine code shows without being executed.
#pragma once

#include <optional>
#include <string>

#include "variants/variant.h"

namespace tb {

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
