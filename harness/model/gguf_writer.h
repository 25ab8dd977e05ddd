// Writes a model as a GGUF file that llama.cpp loads. It has no tokenizer.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "model/model.h"

namespace tb {

class GgufWriter {
 public:
  // The model is loaded, is not rotated, and outlives the writer.
  explicit GgufWriter(const Model& model);

  [[nodiscard]] size_t size() const { return header_.size() + data_bytes_; }

  // `file` has size() bytes, all zero.
  void write(std::span<std::byte> file) const;

 private:
  const Model& model_;
  std::string header_;
  size_t data_bytes_ = 0;
};

}  // namespace tb
