// A stored run is untrusted: these throw InputError unless its parts refer to one another rightly.
#pragma once

#include "records/run.h"

namespace tb {

void validate(const Run& run);

// More than a run of this plan can ever hold.
size_t most_records(const Plan& plan);

void validate(const Visit& visit, const Plan& plan);
void validate(const RoofSamples& roofs, const Plan& plan);
void validate(const QualityRecord& record, const Plan& plan);
void validate(const CellFailure& failure, const Plan& plan);
void validate(const LikwidRecord& record, const Plan& plan);

}  // namespace tb
