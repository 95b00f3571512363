#include "print.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_BYTES = 32, LABEL_BYTES = MAX_RANK * NUMBER_BYTES };

/* A float type narrower than double. */
struct format {
    int exponent_bits, fraction_bits;
};

/* The magnitude with these bits, as if the largest exponent were an ordinary one. */
static double magnitude_of(uint32_t bits, struct format format) {
    const int exponent = (int)(bits >> format.fraction_bits), bias = (1 << (format.exponent_bits - 1)) - 1;
    const uint32_t one = 1U << format.fraction_bits, fraction = bits & (one - 1);
    return ldexp(exponent ? one + fraction : 2 * fraction, exponent - bias - format.fraction_bits);
}

/* Prints the fewest digits that read back as `value`, or as a number strictly between `below` and `above`. */
static void print_shortest(double value, double below, double above) {
    char text[NUMBER_BYTES];
    double read = 0;
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        read = strtod(text, nullptr);
        if (read == value || (below < read && read < above)) break;
    }
    const double plain_limit = 1e16;
    if (strchr(text, '+') && read < plain_limit) snprintf(text, sizeof text, "%.0f", read); /* 100, not 1e+02 */
    fputs(text, stdout);
}

static void print_double(double value) {
    if (signbit(value) && !isnan(value)) putchar('-');
    print_shortest(fabs(value), 0, 0);
}

static void print_narrow(uint32_t bits, struct format format) {
    const uint32_t sign = 1U << (format.exponent_bits + format.fraction_bits), rest = bits & (sign - 1);
    const uint32_t infinity = sign - (1U << format.fraction_bits);
    if (bits & sign && rest <= infinity) putchar('-');
    if (rest == 0 || rest >= infinity) {
        fputs(rest == 0 ? "0" : rest == infinity ? "inf" : "nan", stdout);
        return;
    }
    const double value = magnitude_of(rest, format);
    print_shortest(value, (value + magnitude_of(rest - 1, format)) / 2, (value + magnitude_of(rest + 1, format)) / 2);
}

static void print_item(const struct array *array, int64_t at) {
    const void *const data = array->data;
    switch (array->type) {
    case CPRIM_F16: print_narrow(((const uint16_t *)data)[at], (struct format){5, 10}); break;
    case CPRIM_BF16: print_narrow(((const uint16_t *)data)[at], (struct format){8, 7}); break;
    case CPRIM_DEFAULT_TYPE:
    case CPRIM_F32: print_narrow(((const uint32_t *)data)[at], (struct format){8, 23}); break;
    case CPRIM_F64: print_double(((const double *)data)[at]); break;
    case CPRIM_I8: printf("%" PRId8, ((const int8_t *)data)[at]); break;
    case CPRIM_I16: printf("%" PRId16, ((const int16_t *)data)[at]); break;
    case CPRIM_I32: printf("%" PRId32, ((const int32_t *)data)[at]); break;
    case CPRIM_I64: printf("%" PRId64, ((const int64_t *)data)[at]); break;
    case CPRIM_U8: printf("%" PRIu8, ((const uint8_t *)data)[at]); break;
    case CPRIM_U16: printf("%" PRIu16, ((const uint16_t *)data)[at]); break;
    case CPRIM_U32: printf("%" PRIu32, ((const uint32_t *)data)[at]); break;
    case CPRIM_U64: printf("%" PRIu64, ((const uint64_t *)data)[at]); break;
    default: break; /* no .npy file has them */
    }
}

/* Writes the coordinates of a row, numbered in C order, and returns where its first item lies. */
static int64_t locate_row(const struct array *array, int64_t row, char label[LABEL_BYTES]) {
    const int axes = array->rank - 1;
    int64_t rows_within = count_items(array, axes), fortran_start = 0;
    for (int axis = 0; axis < axes; axis++) {
        rows_within /= array->shape[axis];
        const int64_t coordinate = row / rows_within % array->shape[axis];
        label += sprintf(label, axis ? ",%" PRId64 : "%" PRId64, coordinate);
        fortran_start += coordinate * count_items(array, axis);
    }
    return array->fortran_order ? fortran_start : row * array->shape[axes];
}

static int wider(int width, size_t other) { return (int)other > width ? (int)other : width; }

void print_selection(const struct array *values, const struct array *indices) {
    const int64_t k = values->shape[values->rank - 1], rows = k ? count_items(values, values->rank - 1) : 0;
    const int64_t *const positions = indices->data;
    char label[LABEL_BYTES] = "0"; /* stays so for a single row of one axis */
    if (rows) locate_row(values, rows - 1, label);
    int64_t last_position = 0;
    for (int64_t at = 0; at < rows * k; at++)
        if (positions[at] > last_position) last_position = positions[at];
    const int row_width = wider(sizeof "row" - 1, strlen(label));
    const int index_width = wider(sizeof "index" - 1, (size_t)snprintf(nullptr, 0, "%" PRId64, last_position));

    printf("%-*s  %*s  value\n", row_width, "row", index_width, "index");
    for (int64_t row = 0; row < rows && !ferror(stdout); row++) {
        int64_t at = locate_row(values, row, label);
        for (int64_t slot = 0; slot < k; slot++, at += values->fortran_order ? rows : 1) {
            printf("%-*s  %*" PRId64 "  ", row_width, label, index_width, positions[at]);
            print_item(values, at);
            putchar('\n');
        }
    }
}
