#include "variants/variant.h"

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

}  // namespace tb
