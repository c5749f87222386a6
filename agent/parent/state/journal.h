/* What the agent has to tell an admin, in status.json. `status` prints it, and check-ins carry the notices to
 * the server. Nothing here fails: while the file cannot be written, its content is kept in memory. A NULL
 * `folder` keeps nothing. */
#pragma once

#include "agent/shared/device_info.h"

/* The caller owns it. */
json_t *journal_read(const char *folder);

/* Takes over `value`; NULL removes the entry. */
void journal_set(const char *folder, const char *name, json_t *value);

void journal_keep_error(const char *folder, const char *message);

/* The same, and logs it as a warning. */
void journal_error(const char *folder, const char *message);

/* A notice says that something is amiss. It stands until one of its kind and subject comes with a NULL
 * `message`, or for a week after it was last raised. `subject` may be NULL. */
void journal_notice(const char *folder, const char *kind, const char *subject, const char *message);

/* The same about a device, which the notice then names in fields of their own. */
void journal_device_notice(const char *folder, const char *kind, const DeviceInfo *device,
                           const char *message);

/* Withdraws every notice of a kind but those whose subject is a key of `kept`. */
void journal_keep_only(const char *folder, const char *kind, const json_t *kept);

/* Those that stand, as a check-in holds them. The caller owns the array. */
json_t *journal_notices(const char *folder);
