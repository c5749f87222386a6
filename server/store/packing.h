/* Places as they are stored: a cohort's, for one metric, end to end in one value, and their shown noises in
 * another. Older servers read the first too, so its layout is fixed: a new figure needs a new column. */
#pragma once

#include "common/text.h"
#include "server/analysis/places.h"

#define PACKED_PLACE_BYTES 36

void packing_add_place(Buffer *places, Buffer *noises, const Place *place);
int64_t packing_device_id(const char *places, size_t index);
Place packing_read_place(const char *places, const char *noises, size_t index);
