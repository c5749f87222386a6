/* Short texts for notes, returned by value: `label_bytes(size).text` lasts to the end of its statement. */
#pragma once

#include "common/base.h"

typedef struct {
    char text[96];
} Label;

Label label_format(const char *format, ...) PRINTF_LIKE(1);

/* Three significant digits or more, and no exponent. */
Label label_number(double value);

/* With the unit that suits: "256 MiB", "1.20 ms". */
Label label_bytes(uint64_t bytes);
Label label_seconds(double seconds);
