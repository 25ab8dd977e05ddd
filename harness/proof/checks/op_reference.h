// What ggml's ops should give, computed in float64.
#pragma once

#include <optional>
#include <span>

#include "machine/thread_pool.h"
#include "model/op_operands.h"

namespace tb {

// Nothing for an op, or a form of one, that has no reference here.
std::optional<DenseOperand> reference_result(const OpShape& node,
                                             std::span<const DenseOperand> sources,
                                             ThreadPool& pool);

}  // namespace tb
