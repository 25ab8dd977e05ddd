#include "records/arm.h"

#include <algorithm>

namespace tb {

std::string ArmId::text() const {
  const auto marked = [](const char* mark, const std::string& part) {
    return part.empty() ? part : mark + part;
  };
  const std::string source = kind.empty() ? "" : kind + ":" + path;
  const std::string of_format = format.empty() ? "" : format + "/";
  std::string whole = kernel.empty() || source.empty() ? of_format + source + kernel
                                                       : source + "#" + of_format + kernel;
  whole += marked("@", tier) + marked("+", compiler);
  for (const std::string& mode : modes) whole += marked(":", mode);
  return slower_percent > 0 ? whole + ":slower-" + std::to_string(slower_percent) : whole;
}

bool ArmId::has_mode(std::string_view mode) const { return std::ranges::count(modes, mode) > 0; }

ArmId ArmId::without_mode(std::string_view mode) const {
  ArmId other = *this;
  std::erase(other.modes, mode);
  return other;
}

ArmId ArmId::code() const { return {kind, path, format, kernel, tier, compiler}; }

ArmId as_typed(const ArmId& typed, ArmId resolved) {
  if (typed.path.empty() && same_name(typed.kernel, "best")) {
    resolved.kernel = "best";
    resolved.tier = lower_case(typed.tier);
  }
  if (typed.tier.empty()) resolved.tier.clear();
  return resolved;
}

}  // namespace tb
