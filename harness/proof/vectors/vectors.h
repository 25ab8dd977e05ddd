// Checks the references, kernels, file reader and forward pass against golden vectors: JSON files
// of inputs, and of the results that other implementations gave.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "variants/variant.h"

namespace tb {

struct VectorNote {
  std::string file;
  std::string name;     // of the case
  std::string subject;  // what was checked: a variant's id, "reference dot", "logits"
  std::string reason;
};

// One check is one subject on one case.
struct VectorReport {
  int64_t passed = 0;
  std::vector<VectorNote> failed;
  std::vector<VectorNote> skipped;
};

// Checks every *.json in the folder, each in a child process, with those of the variants that can
// run. Throws InputError if there is no such file, or one breaks the schema.
VectorReport check_vectors(const std::filesystem::path& folder,
                           const std::vector<Variant>& variants);

}  // namespace tb
