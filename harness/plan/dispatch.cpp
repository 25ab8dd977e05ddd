#include "plan/dispatch.h"

#include <algorithm>

#include "judge/findings/recommend.h"
#include "support/name_text.h"
#include "variants/best_choice.h"
#include "variants/module_build.h"
#include "variants/tier_modules.h"

namespace tb {

namespace {

Dispatched dispatched(const Variant& variant) {
  return {variant.id, variant.tier->name,
          variant.exactness == TB_EXACT ? Exactness::kExact : Exactness::kReordered,
          variant.source_hash};
}

}  // namespace

std::vector<Dispatched> declared_order(const MachineName& machine, const std::string& format) {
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
    for (const auto& [priority, variant] : by_priority) order.push_back(dispatched(*variant));
  }
  return order;
}

std::vector<Dispatched> dispatch_order(const MachineName& machine, const std::string& format) {
  std::vector<Dispatched> order = declared_order(machine, format);
  const BestChoices& choices = best_choices(machine.cpu, machine.microarchitecture);
  const auto choice = order.empty() ? choices.end() : choices.find(order.front().id);
  if (choice == choices.end() || std::ranges::count(machine.tiers, choice->second.tier) == 0)
    return order;
  for (const Variant& variant : built_module(*find_tier(choice->second.tier)).variants) {
    if (variant.format->name != format || variant.name != choice->second.kernel ||
        variant.exactness == TB_REQUANTIZED ||
        !still_holds(choice->second, order.front().source_hash, variant.source_hash))
      continue;
    std::erase_if(order, [&](const Dispatched& each) { return each.id == variant.id; });
    order.insert(order.begin(), dispatched(variant));
  }
  return order;
}

BestChoices choices_from(const StoredRun& race) {
  BestChoices choices;
  for (const ArmInfo* faster : faster_in_both_phases({&race, 1}, dispatch_order)) {
    const Dispatched declared = declared_order(race.machine, faster->id.format).front();
    choices[declared.id] = {
        faster->id.kernel, faster->tier,
        name_as_text(std::filesystem::canonical(race.folder).filename().string()),
        sources_of(declared.source_hash, faster->source_hash)};
  }
  return choices;
}

}  // namespace tb
