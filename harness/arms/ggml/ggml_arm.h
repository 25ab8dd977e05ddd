// A ggml build behind the arm interface.
#pragma once

#include <memory>
#include <string>
#include "arms/arm.h"
#include "ggml/plug_in.h"

namespace tb {

struct GgmlUse {
  std::shared_ptr<const GgmlBuild> build;
  const Format* format = nullptr;
  bool repack = true;
  int copy = 0;          // arms of one build and copy share its loaded libraries and their threads
  std::string id;        // the arm's
  Plugged plugged;       // into its engine
  bool is_host = false;  // only the plugged kernel is the arm, and the rest of the engine is not
  bool small_pages = false;
};

std::unique_ptr<Arm> make_ggml_arm(const GgmlUse& use, CellResources& resources);

}  // namespace tb
