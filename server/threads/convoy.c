#include "server/threads/convoy.h"

#include <pthread.h>

#include "common/list.h"

/* It lives on the stack of its first thread, which does the work. */
typedef struct {
    LIST_OF(void *) items;
    pthread_cond_t may_leave, is_back;
    bool is_done;
    size_t waiting; /* the other threads */
} Group;

struct Convoy {
    pthread_mutex_t mutex;
    ConvoyWork *work;
    size_t enough, under_way;
    Group *forming;
};

Convoy *convoy_create(size_t enough, ConvoyWork *work) {
    Convoy *convoy = allocated(malloc(sizeof *convoy));
    *convoy = (Convoy){PTHREAD_MUTEX_INITIALIZER, work, enough, 0, NULL};
    return convoy;
}

void convoy_destroy(Convoy *convoy) {
    free(convoy);
}

static void follow(Convoy *convoy, Group *group, void *item) {
    list_add(&group->items, item);
    group->waiting++;
    if (group->items.count >= convoy->enough) {
        convoy->forming = NULL;
        pthread_cond_signal(&group->may_leave);
    }
    while (!group->is_done)
        pthread_cond_wait(&group->is_back, &convoy->mutex);
    if (--group->waiting == 0)
        pthread_cond_signal(&group->may_leave);
}

static void lead(Convoy *convoy, void *item, void *context) {
    Group group = {.may_leave = PTHREAD_COND_INITIALIZER, .is_back = PTHREAD_COND_INITIALIZER};
    list_add(&group.items, item);
    convoy->forming = &group;
    while (convoy->forming == &group && convoy->under_way > 0)
        pthread_cond_wait(&group.may_leave, &convoy->mutex);
    if (convoy->forming == &group)
        convoy->forming = NULL;
    convoy->under_way++;
    pthread_mutex_unlock(&convoy->mutex);
    convoy->work(group.items.items, group.items.count, context);
    pthread_mutex_lock(&convoy->mutex);
    if (--convoy->under_way == 0 && convoy->forming)
        pthread_cond_signal(&convoy->forming->may_leave);
    group.is_done = true;
    pthread_cond_broadcast(&group.is_back);
    while (group.waiting > 0)
        pthread_cond_wait(&group.may_leave, &convoy->mutex);
    free(group.items.items);
}

void convoy_join(Convoy *convoy, void *item, void *context) {
    pthread_mutex_lock(&convoy->mutex);
    if (convoy->forming)
        follow(convoy, convoy->forming, item);
    else
        lead(convoy, item, context);
    pthread_mutex_unlock(&convoy->mutex);
}
