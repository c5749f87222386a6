/* Gathers the signals of groups of devices: a cohort's healthy groups make one finding, and each faulty one
 * its own. */
#pragma once

#include "server/findings/finding.h"

/* Gives such members a `link`, numbered on from `links`, and gives the last. Reorders the members. */
size_t batches_link(Members *members, size_t links);
