// The claims of a review, on the shapes in which the probes found a change.
#pragma once

#include "review/subjects.h"
#include "scenario/request.h"

namespace tb {

class ReviewClaims {
 public:
  // `model` is the user's file, or null. `overrides.model` may also name a shape.
  ReviewClaims(const Side& baseline, const Side& patched, const Model* model,
               const Overrides& overrides)
      : baseline_(baseline), patched_(patched), model_(model), overrides_(overrides) {}

  [[nodiscard]] bool have_engines() const;

  // It has a phase.
  [[nodiscard]] ClaimSpec about(const Subject& subject) const;

  // The patched build against itself, which proves and times a format that the baseline lacks.
  [[nodiscard]] ClaimSpec about_new_format(const Format& format) const;

  [[nodiscard]] ClaimSpec about_whole_model() const;

 private:
  [[nodiscard]] ClaimSpec blank(std::string_view format, bool repack,
                                bool only_dense = false) const;
  [[nodiscard]] ClaimSpec about_products(const Subject& subject) const;
  [[nodiscard]] std::string shape_for(const Subject& subject, bool only_in_tails) const;

  const Side& baseline_;
  const Side& patched_;
  const Model* model_;
  const Overrides& overrides_;
};

}  // namespace tb
