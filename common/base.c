#include "common/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *pointer) {
    if (!pointer) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void auto_free(void *variable) {
    void *pointer = NULL;
    memcpy(&pointer, variable, sizeof pointer);
    free(pointer);
}
