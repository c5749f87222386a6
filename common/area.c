#include "common/area.h"

#include <stddef.h>

const char *const AREA_NAMES[] = {"other", "memory", "compute", "matrix", "link", "launch", "host", NULL};
