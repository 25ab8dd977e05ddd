#include "ggml/proof_cache.h"

#include <fmt/format.h>

#include "machine/cpu.h"
#include "records/run_json.h"
#include "support/files.h"
#include "support/hash.h"
#include "variants/library_cache.h"

namespace tb {

// A proof also depends on this program, on the shim and the headers that it was compiled against,
// on the build that lent the oracle, and on what the build finds this CPU to have.
CachedProof::CachedProof(const GgmlBuild& build, const Format& format, const std::string& route) {
  static const std::string program = hash_of(read_file("/proc/self/exe"));
  path_ = cache_dir() / ("proof-" + hash_of(fmt::format("{} {} {} {} {} {} {}", program, build.hash,
                                                        build.module.filename().string(),
                                                        format.lender, format.name, route,
                                                        fmt::join(host_cpu().features, " "))));
}

std::optional<Proof> CachedProof::load() const try {
  return ParsedJson::parse(read_file(path_)).get<Proof>();
} catch (const std::exception&) {
  return std::nullopt;  // absent or damaged
}

void CachedProof::store(const Proof& proof) const {
  if (proof.status == ProofStatus::kPass && proof.trace.traced)
    replace_file(path_, Json(proof).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace tb
