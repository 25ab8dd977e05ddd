// The output check of a call on our own engine, where each product overwrites an earlier one's
// buffers. The call is repeated with every product checked, and must end in the timed call's bits.
#pragma once

#include <functional>
#include <span>

#include "model/multiply.h"

namespace tb {

// Runs `call`, which multiplies on `multiplier`. A fault in a product of `own` is thrown as
// ArmFault. A fault of another kernel is not the arm's, and is thrown as std::runtime_error.
void check_each_product(Multiplier& multiplier, const tb_kernel& own, uint64_t seed,
                        const std::function<void()>& call);

// Throws ArmFault if they differ.
void require_same_output(std::span<const float> timed, std::span<const float> repeated);

}  // namespace tb
