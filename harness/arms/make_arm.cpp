#include "arms/make_arm.h"

#include "arms/ggml_arm.h"
#include "arms/slowdown.h"
#include "arms/variant_arm.h"
#include "variants/registry.h"

namespace tb {

std::unique_ptr<Arm> make_arm(ArmChoice choice, Bench& bench, bool control) {
  if (!choice.runnable()) throw std::runtime_error(choice.id() + ": " + choice.variant.unavailable);
  const int percent = choice.slower_percent;
  const int copy = control ? 1 : 0;
  if (choice.ggml != nullptr) return slowed_arm(make_ggml_arm(choice, bench, copy), percent);
  if (control) choice.variant = second_copy(choice.variant);
  return slowed_arm(make_variant_arm(std::move(choice), bench, copy), percent);
}

}  // namespace tb
