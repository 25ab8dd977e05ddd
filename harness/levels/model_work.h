// The size of one call of a `model` cell, known without loading any weights.
#pragma once

#include <map>

#include "levels/workload.h"
#include "model/model.h"

namespace tb {

// The multiply-accumulates in the matrices of each format.
std::map<const Format*, double> macs_by_format(const Model& model, const Workload& workload);

// The weights that a call streams, in their plain layout and with even routing.
double plain_bytes_streamed(const Model& model, const Workload& workload);

// The KV cache that a call reads, and the multiply-accumulates of attending to it.
double attention_bytes(const ModelConfig& config, const Workload& workload);
double attention_macs(const ModelConfig& config, const Workload& workload);

}  // namespace tb
