/* The case on one device: what it is, its findings, siblings, history, health, burn and signed runs. */
#pragma once

#include "server/report/assessment.h"

bool device_page_write(Store *store, const Assessment *assessment, const Survey *survey,
                       const json_t *references, Buffer *page, Error *error);
