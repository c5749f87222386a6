/* One line of a manifest's [arguments]. docs/manifests.md has the forms. */
#pragma once

#include "agent/shared/manifest/expression.h"

typedef struct {
    const char *name;
    size_t size_bytes;
    bool is_float, is_signed;
} ScalarType;

typedef enum {
    ROLE_IN,
    ROLE_OUT,
    ROLE_INOUT,
    ROLE_LOCAL,
    ROLE_SCALAR
} Role;

typedef struct {
    Role role;
    const ScalarType *type;
    size_t dimensions;  /* of an image; 0 for all else */
    bool is_normalised; /* the image's integers are read as fractions */
    size_t width;       /* of a buffer's vectors, or an image's pixels */
    char *count;        /* of those vectors, as an expression for each dimension; the caller frees it */
    uint64_t below;     /* integer inputs stay under this, unless it is 0 */
    uint64_t scalar;    /* its bytes are at the start */
} Parameter;

bool parameter_parse(const char *text, Scope scope, Parameter *parameter, Error *error);

/* Reads a name such as "float4". NULL if it is none. */
const ScalarType *parameter_find_type(const char *name, size_t *width);

/* Writes the low bits of `value` as an integer of the type's size. */
void parameter_store_integer(const ScalarType *type, uint64_t value, void *place);
void parameter_store_float(const ScalarType *type, double value, void *place);
double parameter_load_float(const ScalarType *type, const void *place);
