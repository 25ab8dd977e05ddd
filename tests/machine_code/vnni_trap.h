// Lets an AVX2 CPU run VEX vpdpbusd, vpdpwssd and vpdpbssd, by emulating each as it faults.
#pragma once

#include <cstdint>

namespace tb::test {

// Any other illegal instruction still kills the process. Does nothing on AArch64.
void emulate_vex_vnni();

int64_t emulated_vnni_count();

}  // namespace tb::test
