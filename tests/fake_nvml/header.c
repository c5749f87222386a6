/* With NVIDIA's header before it, this compiles only if the agent's declarations agree with that header. */
#include <stddef.h>

#include "agent/sensors/nvml.h"

#ifdef NVML_API_VERSION

#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);
NVML_CONSTANTS(SAME_VALUE)

#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), #ours);
#define SAME_MEMBER(ours, theirs, member)                                                                    \
    _Static_assert(                                                                                          \
        offsetof(ours, member) == offsetof(theirs, member) &&                                                \
            __builtin_types_compatible_p(__typeof__((ours){0}.member), __typeof__((theirs){0}.member)),      \
        #member);
SAME_SIZE(NvmlDevice, nvmlDevice_t)
SAME_SIZE(NvmlEventSet, nvmlEventSet_t)
SAME_SIZE(NvmlUtilization, nvmlUtilization_t)
SAME_MEMBER(NvmlUtilization, nvmlUtilization_t, gpu)
SAME_SIZE(NvmlMemory, nvmlMemory_t)
SAME_MEMBER(NvmlMemory, nvmlMemory_t, total)
SAME_MEMBER(NvmlMemory, nvmlMemory_t, free)
SAME_SIZE(NvmlProcess, nvmlProcessInfo_t)
SAME_MEMBER(NvmlProcess, nvmlProcessInfo_t, pid)
SAME_SIZE(NvmlEvent, nvmlEventData_t)
SAME_MEMBER(NvmlEvent, nvmlEventData_t, eventData)
SAME_SIZE(NvmlField, nvmlFieldValue_t)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, fieldId)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, scopeId)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, valueType)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, nvmlReturn)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, value.uiVal)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, value.ulVal)
SAME_MEMBER(NvmlField, nvmlFieldValue_t, value.ullVal)

/* These have just been shown to be laid out alike. */
#define NvmlDevice nvmlDevice_t
#define NvmlEventSet nvmlEventSet_t
#define NvmlUtilization nvmlUtilization_t
#define NvmlMemory nvmlMemory_t
#define NvmlProcess nvmlProcessInfo_t
#define NvmlEvent nvmlEventData_t
#define NvmlField nvmlFieldValue_t
#define SAME_TYPE(name, ...)                                                                                 \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned(__VA_ARGS__)), #name);
NVML_FUNCTIONS(SAME_TYPE)

#endif
