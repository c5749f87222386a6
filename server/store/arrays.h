/* Arrays in PostgreSQL's binary form, as parameters. Neither side then prints or parses a number. */
#pragma once

#include "common/text.h"

/* Each gives the field `name` of every one of `objects`, with NULL where it is missing or of another type.
 * The caller frees the buffer. */
Buffer arrays_of_texts(const json_t *objects, const char *name); /* text[] */
Buffer arrays_of_codes(const json_t *objects,
                       const char *name); /* text[], of short words such as not_offered */
Buffer arrays_of_numbers(const json_t *objects, const char *name); /* double precision[] */

Buffer arrays_of_bytes(const Buffer *items, size_t count); /* bytea[] */
