/* Pins and removes a model's reference. */
#pragma once

#include "server/admin/act.h"

#define REFERENCES_LEAST_TOLERANCE 0.005
#define REFERENCES_MOST_TOLERANCE 0.9
#define REFERENCES_MOST_VALUES 1000

/* Its reply has `warnings`, about values that judge nothing so far. */
Act references_set;
Act references_remove;
