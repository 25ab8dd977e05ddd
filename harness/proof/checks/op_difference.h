// Whether two results of an op agree as closely as rounding allows.
#pragma once

#include <string>

#include "model/op_operands.h"

namespace tb {

// What is amiss, as in "element 3 of row 7 is 1.2, not 0.9"; empty if nothing is.
std::string op_difference(const OpShape& node, const DenseOperand& expected,
                          const DenseOperand& result);

}  // namespace tb
