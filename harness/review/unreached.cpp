#include "review/unreached.h"

#include "machine/cpu.h"
#include "records/features.h"
#include "review/uncompiled.h"
#include "support/files.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// Empty if this CPU has all that matters among them.
std::string lacked_feature(const std::set<std::string>& needed) {
  for (const std::string& feature : needed) {
    const bool is_extension = feature.starts_with("avx") || feature.starts_with("amx") ||
                              feature == "asimddp" || feature == "i8mm";
    const bool is_known = feature_rank(feature) < std::ssize(kCpuFeatures) ||
                          feature == "amx_int8" || feature == "avx512_bf16";
    if (is_extension && is_known && !host_cpu().features.contains(feature))
      return "this CPU lacks " + feature;
  }
  return {};
}

struct ChangedLibrary {
  std::optional<CodeIndex> patched;  // nothing if the files are the same
  std::set<std::string> functions;
};

ChangedLibrary compare_libraries(const fs::path& baseline, const fs::path& patched) {
  if (baseline.empty() || patched.empty() || read_file(baseline) == read_file(patched)) return {};
  ChangedLibrary changed{CodeIndex(patched)};
  FunctionHashes before;
  FunctionHashes after;
  CodeIndex(baseline).add_hashes(before);
  changed.patched->add_hashes(after);
  changed.functions = differing_functions(before, after);
  return changed;
}

// In a build with a CPU library for each ISA.
void add_other_libraries(const BuildPair& pair, Unreached& unreached) {
  const GgmlBuild& patched = *pair.patched().build;
  std::set<std::string> told = pair.changed_functions();
  for (const auto& [isa, library] : pair.baseline().build->tree.cpu_libraries) {
    if (isa == patched.isa || !patched.tree.cpu_libraries.contains(isa)) continue;
    const ChangedLibrary changed = compare_libraries(library, patched.tree.cpu_libraries.at(isa));
    for (const std::string& name : changed.functions) {
      if (!told.insert(name).second) continue;
      std::string reason = lacked_feature(changed.patched->features_of(name));
      if (reason.empty())
        reason = "a higher tier won the dispatch: the build loads its library " + patched.isa +
                 " here; name another, as in ggml:DIR@" + isa;
      unreached.by_reason[reason].insert(readable_name(name));
    }
  }
}

// Empty if no probe there shows the function's change.
std::string reason_elsewhere(const std::string& name, const ProbeComparison& elsewhere,
                             const std::set<std::string>& model_formats) {
  std::string reason;
  for (const Difference& each : elsewhere.differences) {
    if (!each.functions.contains(name)) continue;
    const Probe& probe = each.probe;
    const bool of_own_format =
        probe.route != Probe::Route::kOp && model_formats.contains(probe.workload.format);
    if (of_own_format && !probe.repack)
      return "the weights were repacked; add :no-repack to both builds to reach it";
    if (of_own_format) return "the model's matrices have other shapes";
    if (reason.empty()) reason = "the model has no " + probe.op() + " " + probe.workload.format;
  }
  return reason;
}

}  // namespace

std::set<std::string> unseen_functions(const BuildPair& pair, const ProbeComparison& counted) {
  std::set<std::string> unseen = pair.changed_functions();
  for (const Difference& each : counted.differences) {
    for (const auto& [name, change] : each.functions) unseen.erase(name);
  }
  return unseen;
}

Unreached explain_unreached(const BuildPair& pair, const ProbeComparison& counted,
                            const ProbeComparison& elsewhere,
                            const std::set<std::string>& model_formats) {
  std::set<std::string> reached;  // as sources name them, so one for all instances of a template
  for (const Difference& each : counted.differences) {
    for (const auto& [name, change] : each.functions) reached.insert(readable_name(name));
  }
  const auto place = [&](const std::string& name) {
    return reached.contains(name) ? "parts of " + name : name;
  };
  Unreached unreached;
  for (const std::string& name : unseen_functions(pair, counted)) {
    const bool executed = counted.executed.contains(name);
    std::string reason = reason_elsewhere(name, elsewhere, model_formats);
    if (reason.empty() && !executed)
      reason = lacked_feature(pair.patched_code().libraries.front().features_of(name));
    if (reason.empty()) {
      unreached.unexplained = unreached.unexplained || !reached.contains(readable_name(name));
      reason = executed                        ? "the probes execute only their unchanged parts"
               : counted.set_up.contains(name) ? "they only set calls up"
                                               : "no probe calls them";
    }
    unreached.by_reason[reason].insert(place(readable_name(name)));
  }
  const GgmlTree& before = pair.baseline().build->tree;
  const GgmlTree& after = pair.patched().build->tree;
  for (const std::string& name : compare_libraries(before.llama, after.llama).functions) {
    unreached.by_reason["they are in libllama, which only a whole model runs"].insert(
        readable_name(name));
    unreached.unexplained = true;
  }
  if (counted.differences.empty()) add_other_libraries(pair, unreached);
  for (const auto& [reason, name] :
       uncompiled_changes(*pair.baseline().build, *pair.patched().build))
    unreached.by_reason[reason].insert(place(name));
  return unreached;
}

}  // namespace tb
