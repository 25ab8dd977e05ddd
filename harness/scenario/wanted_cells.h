// The cells that a claim's axes ask for.
#pragma once

#include <vector>

#include "scenario/request.h"

namespace tb {

// In one phase, for one format. The names in claim.model are shapes, or keys of `files`.
// Throws InputError for a K that the format cannot hold.
std::vector<WantedCell> wanted_cells(const ClaimSpec& claim, const Format& format, Phase phase,
                                     const Allowance& allowance, const FilePaths& files);

}  // namespace tb
