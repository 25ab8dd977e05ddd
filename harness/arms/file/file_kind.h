// Arms that are a user's kernel file in C, C++ or C#, a prebuilt module, or a function of any
// library: "file:k.cpp", "file:K.cs@avx2", "file:k.so#q8_0/dot".
#pragma once

#include "arms/kind.h"

namespace tb {

const ArmKind& file_kind();

}  // namespace tb
