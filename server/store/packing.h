/* Places as they are stored: a cohort's, for one metric, end to end in one value. */
#pragma once

#include "common/text.h"
#include "server/analysis/places.h"

#define PACKED_PLACE_BYTES 40

void packing_add_place(Buffer *packed, const Place *place);
int64_t packing_device_id(const char *packed);
Place packing_read_place(const char *packed);
