// Parity: a kernel's results against the reference's and a float64 sum.
//
// The parity*.cpp files need only the formats and the standard library, so that they can be linked
// into a small program for an emulated machine. A kernel that leaves its buffers crashes the
// caller.
#pragma once

#include <optional>

#include "proof/parity_oracle.h"

namespace tb {

using CaseData = std::pair<Operands, ExpectedResults>;

struct ParityOptions {
  // For emulated machines: gives each case's data in place of `make`, or none to skip the case.
  std::function<std::optional<CaseData>(const ParityCase&, std::function<CaseData()> make)> supply;
  Announce announce;
  std::optional<KernelFormats> formats;  // for formats that are not in the catalogue
};

// Counts in `parity` as it goes, and throws ProofFailure at the first fault. The descriptor must be
// well formed. The same seed gives the same cases on any machine.
void check_parity(const tb_kernel& kernel, uint64_t seed, Parity& parity,
                  const ParityOptions& options = {});

// Throws ProofFailure unless it gives the reference quantizer's bytes.
void check_quantizer(const tb_quantizer& quantizer, uint64_t seed, const Announce& announce = {});

}  // namespace tb
