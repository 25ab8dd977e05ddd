// A build's whole expert block, whose operations it may fuse, against float64.
#pragma once

#include <cstdint>
#include <string>

#include "formats/catalogue.h"
#include "ggml/shim/interface.h"

namespace tb {

// What is wrong; empty if nothing is.
std::string check_expert_blocks(shim::Library& library, const Format& format, bool repack,
                                uint64_t seed);

}  // namespace tb
