// Whether what the system says of its CPUs can be believed.
#pragma once

#include "machine/system_files.h"

namespace tb {

// Whether software stands in for this CPU, as under qemu without KVM.
bool is_emulated();

// Windows moves its virtual CPUs among the real ones, and shows them all alike.
bool is_wsl2(const SystemFiles& files);

}  // namespace tb
