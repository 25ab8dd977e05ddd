// A model's configuration, from the keys of its GGUF file.
#pragma once

#include "model/config.h"
#include "model/gguf.h"

namespace tb {

// Each key that changes llama.cpp's logits for the file's architecture is honoured, or refused by
// name with an InputError.
ModelConfig read_file_config(const GgufFile& file);

}  // namespace tb
