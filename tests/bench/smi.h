/* What nvidia-smi says of the sitting's GPU. */
#pragma once

#include "tests/bench/sitting.h"

/* False unless the device is NVIDIA's. */
bool smi_knows(const Sitting *sitting);

/* Logs the fields of `query`, which has commas between them, ten times a second. */
pid_t smi_start_log(const Sitting *sitting, const char *query);
bool smi_end_log(const Sitting *sitting, pid_t logger, Buffer *log, Error *error);

/* NAN where the log has no number. */
double smi_quantile(const char *log, size_t column, double quantile);

/* A value in the output of `nvidia-smi -q`; "N/A" if it has none. The caller frees it. */
char *smi_find(const char *listing, const char *section, const char *label);
