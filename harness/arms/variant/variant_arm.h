// A variant behind the arm interface.
#pragma once

#include <memory>
#include "arms/arm.h"
#include "model/experts.h"
#include "variants/variant.h"

namespace tb {

struct VariantUse {
  Variant variant;
  Grouping grouping = Grouping::kByExpert;
  int copy = 0;           // arms of one copy share their weights where their layouts agree
  bool unshared = false;  // it packs its own all the same
};

std::unique_ptr<Arm> make_variant_arm(VariantUse use, CellResources& resources);

}  // namespace tb
