// One of the two builds of a review.
#pragma once

#include <string>
#include <vector>

#include "ggml/build.h"
#include "proof/code_index.h"
#include "records/arm.h"

namespace tb {

struct Side {
  ArmId id;  // without a format
  std::filesystem::path folder;
  SharedBuild build;
  bool repack = true;
  std::string commit;
};

// Throws InputError unless the id means one build that can run here.
Side open_side(const ArmId& id);

// The code of a build's libraries.
struct BuildCode {
  explicit BuildCode(const GgmlBuild& build);

  // Its CPU library, and then libggml-base if it has one.
  std::vector<CodeIndex> libraries;
  FunctionHashes functions;  // of those
};

}  // namespace tb
