// A GGUF file, or all the parts of a split one, mapped and checked.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/gguf_metadata.h"
#include "model/tensor.h"

namespace tb {

class GgufFile {
 public:
  // A split file is named by its first part. Throws InputError for a file that is malformed.
  explicit GgufFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] const GgufMetadata& metadata() const;

  // By name. A fourth dimension is folded into `count`.
  [[nodiscard]] const std::map<std::string, Tensor>& tensors() const { return tensors_; }

  // Throws InputError if there is none.
  [[nodiscard]] const Tensor& tensor(const std::string& name) const;

  [[noreturn]] void fail(std::string_view tensor, std::string_view cause) const;

 private:
  struct Part;

  void open_other_parts();

  std::vector<std::shared_ptr<const Part>> parts_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace tb
