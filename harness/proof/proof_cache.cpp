#include "proof/proof_cache.h"

#include <fmt/format.h>

#include "machine/cpu.h"
#include "records/run_json.h"
#include "support/files.h"
#include "support/hash.h"
#include "variants/library_cache.h"

namespace tb {

CachedProof::CachedProof(const std::string& subject) {
  static const std::string program = hash_of(read_file("/proc/self/exe"));
  path_ = cache_dir() / ("proof-" + hash_of(fmt::format("{} {} {}", program, subject,
                                                        fmt::join(host_cpu().features, " "))));
}

std::optional<Proof> CachedProof::load() const try {
  return ParsedJson::parse(read_file(path_)).get<Proof>();
} catch (const std::exception&) {
  return std::nullopt;  // absent or damaged
}

void CachedProof::store(const Proof& proof) const {
  if (proof.status == ProofStatus::kPass && proof.trace.traced) {
    created_cache_dir();
    replace_file(path_, Json(proof).dump(-1, ' ', false, Json::error_handler_t::replace));
  } else if (std::error_code absent; proof.status == ProofStatus::kFail) {
    std::filesystem::remove(path_, absent);
  }
}

}  // namespace tb
