/* A cohort's norms as they are stored between a review and the news that is judged by them; see
 * server/analysis/panel.h. Each is a flat JSON array, which only the same version of the methods reads. */
#pragma once

#include "server/analysis/cohort_analysis.h"

json_t *norms_encode(Panel *panel, const Norms *norms);
json_t *norms_encode_cohort(CohortNorms *norms);

/* Both fill in what starts as {0}, whose texts then live in `stored`. With NULL, nothing is known. */
void norms_decode(json_t *stored, Panel *panel, Norms *norms);
CohortNorms norms_decode_cohort(json_t *stored);
