// Proofs that a build has passed, kept by the hash of its libraries. A failure is always repeated,
// so that it comes with the run's own seed.
#pragma once

#include <optional>
#include <string>

#include "ggml/build.h"
#include "records/proof.h"

namespace tb {

class CachedProof {
 public:
  // `route` names what is proved of the format.
  CachedProof(const GgmlBuild& build, const Format& format, const std::string& route);

  // Nothing if there is none.
  [[nodiscard]] std::optional<Proof> load() const;
  void store(const Proof& proof) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tb
