// The NEON intrinsics, real or emulated.
#pragma once

#ifdef TB_EMULATED
#include "tiers/arm/emulation.h"
#else
#include <arm_neon.h>
#endif
