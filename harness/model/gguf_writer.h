// Writes a model as a GGUF file that llama.cpp loads. It has no tokenizer.
#pragma once

#include "machine/mapped_file.h"
#include "model/model.h"

namespace tb {

// The model is loaded, and is not rotated.
MemoryFile write_gguf(const Model& model);

}  // namespace tb
