#include "server/findings/batches.h"

#include <string.h>

/* The members of one cohort that are slow together in one metric, by device. */
typedef struct {
    Member *members;
    size_t count;
} Batch;

static int role_in_group(const Signal *signal) {
    return signal->kind == KIND_PATTERN                                       ? 1
           : signal->shape == SHAPE_BATCH || signal->shape == SHAPE_REFERENCE ? 2
                                                                              : 0;
}

static int by_cohort(const Signal *left, const Signal *right) {
    int order = ORDER(role_in_group(right), role_in_group(left));
    order = order ? order : ORDER(left->device->cohort, right->device->cohort);
    return order ? order : ORDER(left->is_confirmed, right->is_confirmed);
}

static int by_batch(const Signal *left, const Signal *right) {
    int order = by_cohort(left, right);
    order = order ? order : strcmp(left->metric, right->metric);
    return order ? order : strcmp(left->trait, right->trait);
}

static int by_batch_and_device(const void *a, const void *b) {
    const Signal *left = &((const Member *)a)->signal, *right = &((const Member *)b)->signal;
    return by_batch(left, right) ? by_batch(left, right) : finding_compare_signals(left, right);
}

static bool are_the_same_devices(const Batch *a, const Batch *b) {
    size_t shared = 0;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        int order = ORDER(a->members[i].signal.device, b->members[j].signal.device);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return 2 * shared > max_u64(a->count, b->count);
}

/* One host's devices are no batch, and are left for the grouping by host. */
static size_t link_cohort(Member *members, size_t count, size_t links) {
    LIST_OF(Batch) batches = {0};
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && by_batch(&members[start].signal, &members[end].signal) == 0)
            end++;
        Batch batch = {members + start, end - start};
        bool is_pattern = members->signal.kind == KIND_PATTERN;
        if (!is_pattern && members[start].signal.device->host_id == members[end - 1].signal.device->host_id)
            continue;
        size_t twin = 0;
        while (twin < batches.count && !is_pattern && !are_the_same_devices(&batches.items[twin], &batch))
            twin++;
        size_t link = twin < batches.count ? batches.items[twin].members->link : ++links;
        for (size_t i = start; i < end; i++)
            members[i].link = link;
        list_add(&batches, batch);
    }
    free(batches.items);
    return links;
}

size_t batches_link(Members *members, size_t links) {
    Member *items = members->items;
    list_sort(members, by_batch_and_device);
    for (size_t start = 0, end = 0; start < members->count && role_in_group(&items[start].signal);
         start = end) {
        while (end < members->count && by_cohort(&items[start].signal, &items[end].signal) == 0)
            end++;
        links = link_cohort(items + start, end - start, links);
    }
    return links;
}
