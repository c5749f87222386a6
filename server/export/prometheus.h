/* Prometheus's text format. */
#pragma once

#include "common/text.h"

void prometheus_begin(Buffer *text, const char *family, const char *type, const char *help);

/* A whole family of one sample without labels. */
void prometheus_gauge(Buffer *text, const char *family, const char *help, double value);

/* A label's value, in its quotes. */
void prometheus_append_label(Buffer *text, const char *value);
