#include "arms/kernels.h"

#include <algorithm>

#include "arms/arms.h"
#include "arms/parse.h"
#include "variants/registry.h"

namespace tb {
namespace {

std::vector<ArmChoice> kernels_of(const ArmId& id, std::span<const Format* const> formats,
                                  const ArmContext& context) {
  const ArmKind& kind = kind_of(id);
  if (kind.own_engine()) throw InputError(id.text() + ": is a build, and a kernel is needed here");
  if (id != id.code()) throw InputError(id.text() + ": a mode has a meaning only in a campaign");
  if (const Format* named = kind.named_format(id, context)) {
    if (std::ranges::count(formats, named) > 0) return kind.resolve(id, *named, context);
    throw InputError(id.text() + ": is of " + std::string(named->name) +
                     ", which is not among the formats here");
  }
  // A format that lacks the kernel is passed over, unless all do.
  std::vector<ArmChoice> arms;
  std::exception_ptr first_error;
  for (const Format* format : formats) {
    try {
      std::ranges::move(kind.resolve(id, *format, context), std::back_inserter(arms));
    } catch (const InputError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (arms.empty() && first_error) std::rethrow_exception(first_error);
  return arms;
}

}  // namespace

std::vector<ArmChoice> choose_kernels(std::span<const std::string> typed,
                                      std::span<const Format* const> formats) {
  std::vector<ArmId> ids(typed.size());
  std::ranges::transform(typed, ids.begin(), parse_arm);
  ArmContext context;
  for (const ArmId& id : ids) note_path(id, context);
  std::vector<ArmChoice> arms;
  for (const ArmId& id : ids) {
    for (ArmChoice& arm : kernels_of(id, formats, context)) {
      if (!arm.variant) throw InputError(arm.id() + ": is no kernel");
      if (std::ranges::count(arms, arm.id(), &ArmChoice::id) == 0) arms.push_back(std::move(arm));
    }
  }
  return arms;
}

std::vector<const Format*> formats_with_kernels(std::span<const std::string> names) {
  std::vector<const Format*> formats(names.size());
  std::ranges::transform(names, formats.begin(),
                         [](const std::string& name) { return &parse_format(name); });
  for (const Format& format : all_formats()) {
    if (names.empty() && format.can_be_judged()) formats.push_back(&format);
  }
  return formats;
}

}  // namespace tb
