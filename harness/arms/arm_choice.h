// From an arm as typed to what it means on this machine.
#pragma once

#include <string>
#include <string_view>

#include "model/experts.h"
#include "variants/variant.h"

namespace tb {

struct ArmChoice {
  Variant variant;
  Grouping grouping = Grouping::kByExpert;

  // "q3_k/dot4@avx2", or "q3_k/dot4@avx2:by-token" if it does not group tokens by expert.
  [[nodiscard]] std::string id() const;
};

// The format that the arm names; null for a kernel name alone.
const Format* named_format(std::string_view arm);

// Throws InputError with a suggestion. The variant may be unable to run here.
ArmChoice choose_arm(std::string_view arm, const Format& format);

}  // namespace tb
