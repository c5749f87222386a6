#include "agent/shared/label.h"

#include "common/text.h"

#include <math.h>

#define MOST_DECIMALS 9

Label label_format(const char *format, ...) {
    Label label = {0};
    text_store_arguments(label.text, format);
    return label;
}

Label label_number(double value) {
    int decimals = 0;
    while (value != 0 && decimals < MOST_DECIMALS && fabs(value) * pow(10, decimals) < 100)
        decimals++;
    return label_format("%.*f", decimals, value);
}

Label label_bytes(uint64_t bytes) {
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++)
        size /= 1024;
    return label_format("%.*f %s", size == floor(size) ? 0 : 1, size, UNITS[unit]);
}

Label label_seconds(double seconds) {
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; fabs(seconds) < 1 && unit + 1 < COUNT_OF(UNITS); unit++)
        seconds *= 1000;
    return label_format("%s %s", label_number(seconds).text, UNITS[unit]);
}
