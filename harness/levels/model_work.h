// A workload's model and the size of one call of it, known without loading any weights.
#pragma once

#include <map>

#include "model/model.h"
#include "records/workload.h"
#include "support/files.h"

namespace tb {

// The model of a `gemm` or `model` workload, as a slice of `layers` unless that is 0.
Model describe_model(const Workload& workload, const FilePaths& files, int64_t layers);

// The multiply-accumulates in the matrices of each format.
std::map<const Format*, double> macs_by_format(const Model& model, const Workload& workload);

// The weights that a call streams, in their plain layout and with even routing.
double plain_bytes_streamed(const Model& model, const Workload& workload);

// The KV cache that a call reads, and the multiply-accumulates of attending to it.
double attention_bytes(const ModelConfig& config, const Workload& workload);
double attention_macs(const ModelConfig& config, const Workload& workload);

}  // namespace tb
