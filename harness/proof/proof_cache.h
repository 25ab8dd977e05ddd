// Proofs that have been passed, kept by the hash of the code. A failure is always repeated, so that
// it comes with the run's own seed.
#pragma once

#include <optional>
#include <string>

#include "records/proof.h"

namespace tb {

class CachedProof {
 public:
  // `subject` holds all that the proof depends on, beside this program and this CPU.
  explicit CachedProof(const std::string& subject);

  // Nothing if there is none.
  [[nodiscard]] std::optional<Proof> load() const;

  // A failure removes the pass that another seed had given.
  void store(const Proof& proof) const;

 private:
  std::string name_;  // in the cache
};

}  // namespace tb
