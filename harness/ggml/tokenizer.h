// Text to token ids, by a build's own tokenizer.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "ggml/build.h"

namespace tb {

// Every kTextChunk tokens begin as a context of the model does. Throws InputError.
std::vector<int32_t> tokenize_file(const GgmlBuild& build, const std::filesystem::path& model,
                                   const std::filesystem::path& text);

}  // namespace tb
