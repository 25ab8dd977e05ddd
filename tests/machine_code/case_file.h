// The file "cases" in the working folder: the data of one parity case after another.
#pragma once

#include "proof/parity.h"

namespace tb::test {

void write_case(CaseData data);

// Throws unless the next case in the file has this shape.
CaseData read_case(const ParityCase& shape);

}  // namespace tb::test
