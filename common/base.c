#include "common/base.h"

#include <stdio.h>
#include <stdlib.h>

void *allocated(void *pointer) {
    if (!pointer) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return pointer;
}
