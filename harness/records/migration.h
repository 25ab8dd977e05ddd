// Brings a run of schema 1 to today's form as it is read. Nothing else knows of schema 1.
#pragma once

#include "support/json.h"

namespace tb {

void migrate_run(ParsedJson& run);
void migrate_record(ParsedJson& record);

}  // namespace tb
