#include "arms/make_arm.h"

#include "arms/ggml_arm.h"
#include "arms/variant_arm.h"
#include "variants/registry.h"

namespace tb {

std::unique_ptr<Arm> make_arm(ArmChoice choice, Bench& bench, bool control) {
  if (!choice.runnable()) throw std::runtime_error(choice.id() + ": " + choice.variant.unavailable);
  if (choice.ggml != nullptr) return make_ggml_arm(choice, bench, control ? 1 : 0);
  if (control) choice.variant = second_copy(choice.variant);
  return make_variant_arm(std::move(choice), bench, control ? 1 : 0);
}

}  // namespace tb
