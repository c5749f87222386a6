/* All that passes between the agent's processes: orders go down from the parent, and events come up. Both
 * ends are one binary, so they travel as the bytes of these structs, and none of this is a contract. */
#pragma once

#include "agent/os/keeper.h"
#include "agent/shared/device_info.h"
#include "agent/shared/profile.h"
#include "agent/shared/reading.h"
#include "agent/shared/result.h"
#include "common/os/log.h"
#include "common/text.h"

#define WORKER_COMMAND "worker"
#define SENSOR_COMMAND "sensor"
#define KEEPER_COMMAND "keeper"
#define ORDER_PATH_BYTES 4096

/* A child's first order. A sensor reader needs only the device and the root, and a keeper the timeout. */
typedef struct {
    DeviceInfo device;                    /* without a uid, a worker lists its driver's devices */
    char root[ORDER_PATH_BYTES];          /* goes before /sys and /proc */
    char tuning_folder[ORDER_PATH_BYTES]; /* "" if there is none */
    ProfileKind profile;
    bool retune, saves_tuning;
    bool only_compiles; /* for another worker; see compiling.h */
    double timeout_s;
    uint64_t buffer_bytes; /* 0 for the usual size */
} Assignment;

/* The answer to EVENT_READY, which is the benchmark to start, or to EVENT_WAITING. */
typedef struct {
    unsigned wanted;                 /* a bit for each of its metrics; with none, the worker ends */
    size_t index;                    /* a built-in one's, in the registry */
    char manifest[ORDER_PATH_BYTES]; /* a custom one's; else "" */
    bool opens_gate;                 /* and says nothing else */
    BurnOrder burn;                  /* likewise, if it has an action */
} Order;

typedef enum {
    STAGE_STARTING,
    STAGE_LOADING,
    STAGE_SETTING_UP,
    STAGE_COMPILING,
    STAGE_TRYING, /* a kernel that has never run on hardware, so that a crash is not the device's fault */
    STAGE_TUNING,
    STAGE_FILLING,
    STAGE_WARMING_UP,
    STAGE_SAMPLING,
    STAGE_SWEEPING,
    STAGE_VERIFYING,
    STAGE_BURNING,
    STAGE_COUNT,
} Stage;

/* For people: each can follow "while". */
extern const char *const STAGE_WORDS[STAGE_COUNT];

/* At the first two a worker idles, and at the others it keeps its device loaded. */
typedef enum {
    GATE_NONE,
    GATE_UNTUNED, /* it has no shape for a kernel, and so probably has much to compile */
    GATE_SET_UP,  /* for a benchmark that needs company, as are the next two */
    GATE_LOADED,
    GATE_SAMPLED,
    GATE_COUNT,
} Gate;

static inline bool gate_is_idle(Gate gate) {
    return gate == GATE_UNTUNED || gate == GATE_SET_UP;
}

typedef enum {
    EVENT_DEVICE,    /* one that the driver lists */
    EVENT_READY,     /* the worker waits for an order */
    EVENT_WAITING,   /* or for a gate to open */
    EVENT_PROGRESS,  /* it has entered a stage */
    EVENT_SAMPLE,    /* what a burst has just given; nothing has verified it yet */
    EVENT_RESULT,    /* a benchmark's come in the order of its metrics */
    EVENT_HEARTBEAT, /* work has come back from the driver */
    EVENT_EFFORT,    /* in a burn, as is the next */
    EVENT_MISMATCH,
    EVENT_READING, /* from a sensor reader */
    EVENT_KEPT,    /* from a keeper, as it ends */
    EVENT_LOG,
    EVENT_COUNT,
} EventKind;

typedef struct {
    EventKind kind;
    union {
        DeviceInfo device;
        Stage stage;
        Gate gate;
        struct {
            double value;
            Label unit;
        } sample;
        Result result; /* arrives without its `metric`; the receiver owns its lists */
        Effort effort;
        Mismatch mismatch;
        Reading reading;
        Kept kept;
        struct {
            LogLevel level;
            char text[LOG_LINE_BYTES];
        } log;
    };
} Event;

/* In a child: ties its life and its log to its parent's, and reads its assignment. False if no agent started
 * it. */
bool events_begin(const char *name, Assignment *assignment);
void event_send(const Event *event);

/* In the parent: takes the next event off the bytes that a child has sent. */
typedef enum {
    TAKEN_EVENT,
    TAKEN_NOTHING, /* it has not all arrived */
    TAKEN_GARBAGE, /* a driver has written over the child's memory, or into its pipe */
} Taken;

Taken event_take(Buffer *received, Event *event);
