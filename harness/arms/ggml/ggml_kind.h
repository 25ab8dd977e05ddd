// Arms that are a build of ggml: "ggml:DIR[@ISA]". Without an ISA it is the CPU library that the
// build itself would load here, and "all" is each of them.
#pragma once

#include "arms/kind.h"

namespace tb {

const ArmKind& ggml_kind();

}  // namespace tb
