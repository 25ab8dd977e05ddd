// What makes a kernel's descriptor well formed.
#include "variants/module.h"

namespace tb {

std::string only_a_build_knows(std::string_view format) {
  return "tierbench cannot decode " + std::string(format) + ". " + kHowToNameABuild;
}

std::string descriptor_problem(const tb_kernel& kernel) {
  const std::string_view name = kernel.name == nullptr ? "" : kernel.name;
  if (name.empty() || name == "best" || name.find_first_of("/@+: \t\n") != std::string_view::npos) {
    return "it needs a name other than 'best', without spaces or any of / @ + :";
  }
  if (kernel.multiply == nullptr) return "it has no multiply";
  if (kernel.row_granule < 1 || kernel.token_granule < 1 || kernel.tile_tokens < 1) {
    return "row_granule, token_granule and tile_tokens must be at least 1";
  }
  if (static_cast<unsigned>(kernel.exactness) > TB_REQUANTIZED) return "unknown exactness";
  const bool packs = kernel.pack != nullptr;
  if (packs != (kernel.layout != nullptr) || packs != (kernel.packed_bytes != nullptr)) {
    return "layout, packed_bytes and pack go together";
  }
  if ((kernel.prepare != nullptr) != (kernel.prepared_bytes != nullptr)) {
    return "prepared_bytes and prepare go together";
  }
  if (kernel.weight_format == nullptr || kernel.activation_format == nullptr) {
    return "it must name its weight_format and activation_format";
  }
  const std::string weights = kernel.weight_format;
  const std::string activations = kernel.activation_format;
  const Format* format = find_format(weights);
  if (format == nullptr) return "unknown weight format '" + weights + "'. " + kHowToNameABuild;
  if (find_format(activations) == nullptr) return "unknown activation format '" + activations + "'";
  if (!format->can_be_judged() && !format->usual_activations.empty())
    return only_a_build_knows(weights);
  const bool has_oracle =
      format->has_kernels()
          ? find_reference_dot(*format, *find_format(activations)) != nullptr
          : format->can_be_judged() && find_format(activations)->is_for_activations();
  if (!has_oracle) return "no reference multiplies " + weights + " by " + activations;
  return {};
}

}  // namespace tb
