#include "variants/variant.h"

#include <algorithm>

namespace tb {

std::string_view to_string(tb_exactness exactness) {
  switch (exactness) {
    case TB_EXACT:
      return "exact";
    case TB_REORDERED:
      return "reordered";
    case TB_REQUANTIZED:
      return "requantized";
  }
  return "unknown";
}

std::vector<Variant> one_per_module(const std::vector<Variant>& variants) {
  std::vector<Variant> firsts;
  for (const Variant& variant : variants) {
    const bool seen = std::ranges::count(firsts, variant.module, &Variant::module) > 0;
    if (variant.module != nullptr && !seen) firsts.push_back(variant);
  }
  return firsts;
}

}  // namespace tb
