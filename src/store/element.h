/* The types that a value has in memory on its way from or to a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each unsigned type follows its signed one, and each pair is twice as wide as the one before. */
typedef enum {
    ELEMENT_INT8,
    ELEMENT_UINT8,
    ELEMENT_INT16,
    ELEMENT_UINT16,
    ELEMENT_INT32,
    ELEMENT_UINT32,
    ELEMENT_INT64,
    ELEMENT_UINT64,
    ELEMENT_FLOAT16,
    ELEMENT_FLOAT32,
    ELEMENT_FLOAT64,
    ELEMENT_CHARS,  /* text of a fixed size, padded with NULs */
    ELEMENT_STRING, /* a char *, which may be NULL */
} element_type;

static inline bool element_is_integer(element_type type)
{
    return type <= ELEMENT_UINT64;
}

/* The unsigned type as wide as an integer type. */
static inline element_type element_unsigned(element_type type)
{
    return type | 1;
}

/* The bytes of a number. */
static inline size_t element_bytes(element_type type)
{
    return element_is_integer(type) ? (size_t)1 << (type / 2)
                                    : (size_t)2 << (type - ELEMENT_FLOAT16);
}

static inline bool element_is_text(element_type type)
{
    return type >= ELEMENT_CHARS;
}

static inline const char *element_name(element_type type)
{
    static const char *const spelled[] = {"int8",    "uint8", "int16",  "uint16",  "int32",
                                          "uint32",  "int64", "uint64", "float16", "float32",
                                          "float64", "text",  "text"};
    return spelled[type];
}
