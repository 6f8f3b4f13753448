/* Widens stored values in loops that the compiler vectorises. */
#include "formats/table/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"

/* No step makes a subnormal number, which the thread may be flushing to zero. */
static inline double from_half(uint16_t half)
{
    unsigned exponent = half >> 10 & 31, fraction = half & 1023;
    double size = exponent ? (fraction + 1024) * (double)(1U << (exponent - 1)) : fraction;
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return size * (half >> 15 ? -0x1p-24 : 0x1p-24);
}

#define WIDEN(stored_type, convert)                                                    \
    for (size_t row = 0; row < rows.count; row++)                                      \
        for (size_t i = 0; i < width; i++) {                                           \
            stored_type value;                                                         \
            memcpy(&value, from + row * rows.stride + i * sizeof value, sizeof value); \
            to[row * stride + i] = convert(value);                                     \
        }                                                                              \
    break

static inline __attribute__((always_inline)) void
widen(element_type type, stored_rows rows, size_t width, double *restrict to, size_t stride)
{
    const char *restrict from = rows.first;
    switch (type) {
    case ELEMENT_INT8:
        WIDEN(int8_t, (double));
    case ELEMENT_UINT8:
        WIDEN(uint8_t, (double));
    case ELEMENT_INT16:
        WIDEN(int16_t, (double));
    case ELEMENT_UINT16:
        WIDEN(uint16_t, (double));
    case ELEMENT_INT32:
        WIDEN(int32_t, (double));
    case ELEMENT_UINT32:
        WIDEN(uint32_t, (double));
    case ELEMENT_INT64:
        WIDEN(int64_t, (double));
    case ELEMENT_UINT64:
        WIDEN(uint64_t, (double));
    case ELEMENT_FLOAT16:
        WIDEN(uint16_t, from_half);
    case ELEMENT_FLOAT32:
        WIDEN(float, (double));
    default:
        WIDEN(double, (double));
    }
}

void values_widen(element_type type, stored_rows rows, size_t width, double *to, size_t stride)
{
    if (stride == width && rows.stride == width * element_bytes(type)) /* as one long row */
        widen(type, (stored_rows){rows.first, 0, 1}, rows.count * width, to, 0);
    else if (width == 1) /* compiled apart, with no inner loop */
        widen(type, rows, 1, to, stride);
    else
        widen(type, rows, width, to, stride);
}

/* A fill of NaN, as xarray writes, equals nothing and costs no pass. */
static void mask_fill(double fill, size_t rows, size_t width, double *values, size_t stride)
{
    for (size_t row = 0; !isnan(fill) && row < rows; row++)
        for (size_t i = row * stride; i < row * stride + width; i++)
            values[i] = values[i] == fill ? NAN : values[i];
}

static inline __attribute__((always_inline)) void unpack(packing p, size_t rows, size_t width,
                                                         double *values, size_t stride)
{
    for (size_t f = 0; f < p.fill_count; f++)
        mask_fill(p.fills[f], rows, width, values, stride);
    if (!packing_scales(&p) && p.low == -INFINITY && p.high == INFINITY)
        return;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = row * stride; i < row * stride + width; i++)
            values[i] =
                values[i] < p.low || values[i] > p.high ? NAN : values[i] * p.scale + p.offset;
}

void values_unpack(const packing *p, size_t rows, size_t width, double *values, size_t stride)
{
    if (p->applies && width == 1) /* compiled apart, with no inner loop */
        unpack(*p, rows, 1, values, stride);
    else if (p->applies)
        unpack(*p, rows, width, values, stride);
}

span values_text(element_type type, size_t size, const char *value, char *room)
{
    if (type == ELEMENT_CHARS)
        return (span){value, strnlen(value, size)};
    if (type == ELEMENT_STRING) {
        const char *text = NULL;
        memcpy(&text, value, sizeof text);
        return span_of(text ? text : "");
    }
    double number = 0;
    values_widen(type, (stored_rows){value, 0, 1}, 1, &number, 1);
    if (element_is_integer(type) && fabs(number) >= 0x1p53) {
        uint64_t bits = 0;
        memcpy(&bits, value, sizeof bits);
        snprintf(room, NUMBER_SIZE, "%s%" PRIu64, number < 0 ? "-" : "", number < 0 ? -bits : bits);
        return span_of(room);
    }
    bool is_float = type == ELEMENT_FLOAT16 || type == ELEMENT_FLOAT32;
    char *end = isnan(number) ? room : number_write_exactly(room, number, is_float);
    return (span){room, (size_t)(end - room)};
}

span values_number_text(const field *f, double value, element_type type, const char *stored,
                        char *room)
{
    if (f->kind == FIELD_BOOLEANS)
        return span_of(value ? "True" : "False");
    if (f->kind == FIELD_DATES)
        return (span){room, (size_t)(date_write(room, value) - room)};
    return f->type == type ? values_text(type, 0, stored, room)
                           : values_text(ELEMENT_FLOAT64, 0, (const char *)&value, room);
}
