#include "proof/proof_cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "machine/cpu.h"
#include "records/run_json.h"
#include "support/files.h"
#include "support/hash.h"
#include "variants/library_cache.h"

namespace tb {

CachedProof::CachedProof(const std::string& subject) {
  static const std::string program = hash_of(read_file("/proc/self/exe"));
  name_ = "proof-" +
          hash_of(fmt::format("{} {} {}", program, subject, fmt::join(host_cpu().features, " ")));
}

std::optional<Proof> CachedProof::load() const try {
  return ParsedJson::parse(read_file(cache_dir() / name_)).get<Proof>();
} catch (const std::exception&) {
  return std::nullopt;  // absent or damaged
}

void CachedProof::store(const Proof& proof) const try {
  if (proof.status == ProofStatus::kFail) std::filesystem::remove(cache_dir() / name_);
  if (proof.status == ProofStatus::kPass && proof.trace.traced)
    replace_file(created_cache_dir() / name_,
                 Json(proof).dump(-1, ' ', false, Json::error_handler_t::replace));
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
  // Our own kernels need no cache, and are then proved each time.
}

}  // namespace tb
