// Arms that are a user's kernel file or prebuilt module: "file:k.cpp", "file:k.so#q8_0/dot".
#pragma once

#include "arms/kind.h"

namespace tb {

const ArmKind& file_kind();

}  // namespace tb
