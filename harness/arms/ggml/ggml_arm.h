// A ggml build behind the arm interface.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include "arms/arm.h"
#include "ggml/build.h"
#include "variants/variant.h"

namespace tb {

struct GgmlUse {
  std::shared_ptr<const GgmlBuild> build;
  const Format* format = nullptr;
  bool repack = true;
  int copy = 0;    // arms of one build and copy share its loaded libraries and their threads
  std::string id;  // the arm's
  std::optional<Variant> guest;  // the kernel that is plugged into its engine
};

std::unique_ptr<Arm> make_ggml_arm(const GgmlUse& use, CellResources& resources);

}  // namespace tb
