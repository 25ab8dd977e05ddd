#include "plan/dispatch.h"

#include <algorithm>

#include "variants/module_build.h"
#include "variants/tier_modules.h"

namespace tb {

std::vector<Dispatched> dispatch_order(const MachineName& machine, const std::string& format) {
  std::vector<Dispatched> order;
  for (const Tier* tier : tiers_by_preference()) {
    if (tier->architecture != machine.architecture ||
        std::ranges::count(machine.tiers, tier->name) == 0) {
      continue;
    }
    build_module(tier->name);  // even if this CPU cannot run it
    std::multimap<int, const Variant*, std::greater<>> by_priority;
    for (const Variant& variant : built_module(*tier).variants) {
      if (variant.format->name == format && variant.priority > 0 &&
          variant.exactness != TB_REQUANTIZED) {
        by_priority.emplace(variant.priority, &variant);
      }
    }
    for (const auto& [priority, variant] : by_priority) {
      order.push_back({variant->id, tier->name,
                       variant->exactness == TB_EXACT ? Exactness::kExact : Exactness::kReordered,
                       variant->source_hash});
    }
  }
  return order;
}

}  // namespace tb
