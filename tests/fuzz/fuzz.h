/* A target is one function that takes any bytes, and aborts if a property does not hold. libFuzzer calls it
 * in `make fuzz`, and seeded.c in `make test`. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "common/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many inputs were accepted. A test in which all are refused shows little. */
extern size_t fuzz_accepted;

#define REQUIRE(property)                                                                                    \
    ((property) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #property), abort()))

/* Writes the bytes under `name` in a folder that lasts as long as the process. The path lasts until the next
 * call. */
const char *fuzz_file(const char *name, const void *data, size_t size);
