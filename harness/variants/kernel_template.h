// The kernel files that `tierbench new` prints, put together from kernels/templates/new.toml.
#pragma once

#include <cstdint>
#include <string>

#include "formats/catalogue.h"

namespace tb {

enum class Language : uint8_t { kCpp, kCsharp };

enum class KernelForm : uint8_t { kVecDot, kDescriptor };

std::string kernel_template(const Format& format, KernelForm form, Language language);

}  // namespace tb
