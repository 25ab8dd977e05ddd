// A stored run is untrusted: these throw InputError unless its parts refer to one another rightly.
#pragma once

#include "results/run.h"

namespace tb {

// Of run.json as parsed, so that a run past a limit is never built.
void validate_size(const Json& run);

void validate(const Run& run);

// More than a run of this plan can ever hold.
size_t most_records(const Plan& plan);

void validate(const Visit& visit, const Plan& plan);
void validate(const RoofSamples& roofs, const Plan& plan);
void validate(const QualityRecord& record, const Plan& plan);
void validate(const CellFailure& failure, const Plan& plan);
void validate(const LikwidRecord& record, const Plan& plan);

}  // namespace tb
