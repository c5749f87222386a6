#include "agent/parent/daemon/requests.h"

#include "common/documents/document.h"

static RunRequest read_request(const json_t *item) {
    const json_t *device = json_object_get(item, "device"), *metrics = json_object_get(item, "metrics");
    RunRequest request = {json_integer_value(json_object_get(item, "id")),
                          .burn_s = json_number_value(json_object_get(item, "burn_s")),
                          .names_device = json_is_object(device)};
    text_replace(&request.profile, text_field(item, "profile"));
    text_replace(&request.uid, text_field(device, "uid"));
    text_replace(&request.platform, text_field(device, "platform"));
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const char *glob = json_string_value(json_array_get(metrics, i));
        texts_add(&request.metrics, text_copy(glob ? glob : ""));
    }
    return request;
}

bool requests_update(RunRequests *requests, const json_t *listed) {
    RunRequests now = {0};
    bool has_new = false;
    for (size_t i = 0; i < json_array_size(listed) && i < DOCUMENT_MOST_ITEMS; i++) {
        if (!json_is_object(json_array_get(listed, i)))
            continue;
        RunRequest request = read_request(json_array_get(listed, i));
        size_t known = 0;
        while (known < requests->count && requests->items[known].id != request.id)
            known++;
        has_new |= known == requests->count;
        if (known < requests->count) {
            request.measured = requests->items[known].measured;
            requests->items[known].measured = (Texts){0};
        }
        list_add(&now, request);
    }
    requests_free(requests);
    *requests = now;
    return has_new;
}

void requests_free(RunRequests *requests) {
    for (RunRequest *request = requests->items; request < requests->items + requests->count; request++) {
        free(request->profile);
        free(request->uid);
        free(request->platform);
        texts_free(&request->metrics);
        texts_free(&request->measured);
    }
    list_free(requests);
}
