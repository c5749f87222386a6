/* clpeak's results. Each format's reader hands its devices and figures to clpeak.c, which names and checks
 * them. */
#pragma once

#include "server/import/origin.h"

typedef struct {
    char *metric, *unit;
    double value;
    size_t line;
} ClpeakFigure;

/* The caller sets the first two fields, and ends it with clpeak_finish. */
typedef struct {
    Batch *batch;
    const Origin *origin;

    int method; /* clpeak's major version */
    bool has_device;
    /* Of the device that is being read. */
    char *platform, *model, *driver;
    long long compute_units;
    size_t line;
    LIST_OF(ClpeakFigure) figures;
    Texts seen; /* the platform and name of each device before it */
} Clpeak;

/* Ends the device before it. */
bool clpeak_start_device(Clpeak *clpeak, const char *platform, const char *model, size_t line, Error *error);
void clpeak_set_driver(Clpeak *clpeak, const char *driver);
void clpeak_set_property(Clpeak *clpeak, const char *name, const char *value);

/* `label` may be "". A value that cannot be used is noted in the batch. */
void clpeak_add_figure(Clpeak *clpeak, const char *test, const char *label, const char *unit,
                       const char *value, size_t line);
void clpeak_skip(Clpeak *clpeak, const char *test, const char *label, const char *reason, size_t line);

/* Frees it, after ending the last device if `ok`. */
bool clpeak_finish(Clpeak *clpeak, bool ok, Error *error);

/* The last three give ERROR_ABSENT if the text is not of their format. */
bool clpeak_read_xml(Clpeak *clpeak, const char *text, Error *error);
bool clpeak_read_json(Clpeak *clpeak, const char *text, Error *error);
bool clpeak_read_csv(Clpeak *clpeak, const char *text, Error *error);
bool clpeak_read_text(Clpeak *clpeak, const char *text, Error *error);
