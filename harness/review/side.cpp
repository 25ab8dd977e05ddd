#include "review/side.h"

#include "arms/arm_context.h"
#include "arms/ggml/ggml_kind.h"

namespace tb {

Side open_side(const ArmId& id) {
  const std::filesystem::path folder = ArmContext{}.locate_folder(id.path);
  const std::vector<SharedBuild> builds = open_ggml_builds(folder, id.tier);
  if (builds.size() > 1)
    throw InputError(id.text() + ": review takes one CPU library of each build");
  const SharedBuild& build = builds.front();
  if (!build->unavailable.empty()) throw InputError(id.text() + ": " + build->unavailable);
  return {id, folder, build, !id.has_mode(kNoRepack), build->commit};
}

BuildCode::BuildCode(const GgmlBuild& build) {
  libraries.emplace_back(build.cpu_library());
  if (!build.tree.base.empty()) libraries.emplace_back(build.tree.base);
  for (const CodeIndex& library : libraries) library.add_hashes(functions);
}

}  // namespace tb
