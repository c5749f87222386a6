#include "server/store/arrays.h"

#include <endian.h>
#include <string.h>

#define BYTEA_OID 17
#define TEXT_OID 25
#define FLOAT8_OID 701
#define MOST_CODE_BYTES 32
#define NULL_LENGTH UINT32_MAX

static Buffer begin(uint32_t type, size_t count) {
    /* One dimension, may hold NULLs, the type, the length, the first index. */
    const uint32_t header[] = {htobe32(1), htobe32(1), htobe32(type), htobe32((uint32_t)count), htobe32(1)};
    Buffer array = {0};
    buffer_append(&array, header, sizeof header);
    return array;
}

static void append(Buffer *array, const void *data, size_t size) {
    uint32_t length = htobe32(data ? (uint32_t)size : NULL_LENGTH);
    buffer_append(array, &length, sizeof length);
    if (data)
        buffer_append(array, data, size);
}

static bool is_code(const json_t *text) {
    size_t length = json_string_length(text);
    return length > 0 && length <= MOST_CODE_BYTES &&
           strspn(json_string_value(text), "abcdefghijklmnopqrstuvwxyz0123456789_") == length;
}

static Buffer of_strings(const json_t *objects, const char *name, bool only_codes) {
    Buffer array = begin(TEXT_OID, json_array_size(objects));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *text = json_object_get(json_array_get(objects, i), name);
        append(&array, only_codes && !is_code(text) ? NULL : json_string_value(text),
               json_string_length(text));
    }
    return array;
}

Buffer arrays_of_texts(const json_t *objects, const char *name) {
    return of_strings(objects, name, false);
}

Buffer arrays_of_codes(const json_t *objects, const char *name) {
    return of_strings(objects, name, true);
}

Buffer arrays_of_numbers(const json_t *objects, const char *name) {
    Buffer array = begin(FLOAT8_OID, json_array_size(objects));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *number = json_object_get(json_array_get(objects, i), name);
        double value = json_number_value(number) + 0.0; /* which makes 0 of -0 */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        bits = htobe64(bits);
        append(&array, json_is_number(number) ? &bits : NULL, sizeof bits);
    }
    return array;
}

Buffer arrays_of_bytes(const Buffer *items, size_t count) {
    Buffer array = begin(BYTEA_OID, count);
    for (size_t i = 0; i < count; i++)
        append(&array, items[i].data, items[i].size);
    return array;
}
