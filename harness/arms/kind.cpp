#include "arms/kind.h"

#include <algorithm>
#include "arms/file/file_kind.h"
#include "arms/ggml/ggml_kind.h"
#include "arms/variant/variant_kind.h"
#include "variants/registry.h"

namespace tb {

std::vector<const ArmKind*>& arm_kinds() {
  static std::vector<const ArmKind*> kinds = {
      &variant_kind(),
      &file_kind(),
      &ggml_kind(),
  };
  return kinds;
}

const ArmKind* find_kind(std::string_view name) {
  const auto found = std::ranges::find(arm_kinds(), name, &ArmKind::name);
  return found == arm_kinds().end() ? nullptr : *found;
}

const ArmKind& kind_of(const ArmId& id) {
  if (const ArmKind* kind = find_kind(id.kind)) return *kind;
  throw InputError(id.text() + ": this build has no such kind of arm");
}

const Format* ArmKind::named_format(const ArmId& id, const ArmContext& /*context*/) const {
  return format_of_arm(id);
}

std::vector<ArmChoice> ArmKind::resolve_all(const ArmId& id, const ArmContext& context) const {
  const Format* named = named_format(id, context);
  std::vector<ArmChoice> arms;
  for (const Format& format : all_formats()) {
    if (named != nullptr ? named == &format
        : own_engine()   ? format.can_be_judged()
                         : format.has_kernels())
      std::ranges::move(resolve(id, format, context), std::back_inserter(arms));
  }
  return arms;
}

Workload ArmKind::rehearsal(const Format& format, Phase phase) const {
  return {.phase = phase,
          .format = std::string(format.name),
          .regime = Regime::kL2,
          .tokens = phase == Phase::kDecode ? 1 : 16,
          .shape = KernelShape{.k = 2048, .rows = 64}};
}

}  // namespace tb
