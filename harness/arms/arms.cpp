#include "arms/arms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include "arms/parse.h"

namespace tb {

void note_path(const ArmId& id, ArmContext& context) {
  if (!id.path.empty()) context.paths.push_back(kind_of(id).locate(id, context));
}

void add_formats_of(const ArmId& id, const ArmContext& context) {
  const ArmKind& kind = kind_of(id);
  if (kind.own_engine()) static_cast<void>(kind.resolve(id, all_formats().front(), context));
}

void open_oracle(const std::string& typed) {
  if (typed.empty()) return;
  at_place("--oracle", [&] {
    const ArmId id = parse_arm(typed);
    if (!kind_of(id).own_engine()) throw InputError("name a build, as in ggml:../llama.cpp");
    add_formats_of(id, {});
  });
}

ArmChoice choose_arm(const ArmId& id, const Format& format, const ArmContext& context) {
  const std::vector<ArmChoice> choices = kind_of(id).resolve(id, format, context);
  if (choices.size() == 1) return choices.front();
  std::vector<std::string> ids(choices.size());
  std::ranges::transform(choices, ids.begin(), &ArmChoice::id);
  throw InputError(
      fmt::format("{}: one arm is needed here; choose from {}", id.text(), fmt::join(ids, ", ")));
}

std::vector<Proof> prove_arms(std::span<const ArmChoice> arms, uint64_t seed,
                              const ProofOptions& options) {
  std::vector<Proof> proofs;
  while (!arms.empty()) {
    const ArmKind* kind = arms.front().kind;
    const auto end =
        std::ranges::find_if(arms, [&](const ArmChoice& arm) { return arm.kind != kind; });
    std::ranges::move(kind->prove({arms.begin(), end}, seed, options), std::back_inserter(proofs));
    arms = {end, arms.end()};
  }
  return proofs;
}

std::unique_ptr<Arm> make_arm(const ArmChoice& arm, CellResources& resources, bool control,
                              const std::optional<ArmChoice>& engine) {
  if (!arm.runnable()) throw std::runtime_error(arm.id() + ": " + arm.info.unavailable);
  std::unique_ptr<Arm> instance =
      engine && arm.variant ? engine->kind->host(*engine, *arm.variant, resources, control)
                            : arm.kind->instantiate(arm, resources, control);
  instance->slower_percent = arm.info.id.slower_percent;
  return instance;
}

}  // namespace tb
