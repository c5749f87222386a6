/* Making and ending tokens. */
#pragma once

#include "server/admin/act.h"

/* From `read` on, each may do all that the one before it may. Only `admin` may also enrol. */
typedef enum {
    SCOPE_NONE = -1,
    SCOPE_ENROLL,
    SCOPE_READ,
    SCOPE_OPERATOR,
    SCOPE_ADMIN,
} TokenScope;

extern const char *const SCOPE_NAMES[]; /* ends with NULL */

Act tokens_create;

/* By its id in the path, or by itself in the body, since a path is logged. Its sign-ins end with it; the
 * hosts that it let in stay. */
Act tokens_revoke;
