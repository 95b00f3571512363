/* A tuning header for search_test.c, which checks what the tuner makes of its text. */
#include "tuning/form.h"

struct toy_shape {
    u32 kind, work;
};

struct toy_policy {
    u32 max_count;
    const struct toy_shape *shape;
    u32 work;
};

struct toy_tuning {
    const struct toy_policy *rows;
    u32 spare, bytes, idle;
};

/* clang-format off */
static const struct parameter toy_shape_parameters[] = {TUNED(toy_shape, kind, 1, 2, 3, 4, 5), TUNED(toy_shape, work, 2, 4), {}};
static const struct parameter toy_policy_parameters[] = {
    FIXED(toy_policy, max_count), TABLE(toy_policy, shape, toy_shape_parameters), TUNED(toy_policy, work, 1, 100000), {}};
static const struct parameter toy_parameters[] = {
    TABLE(toy_tuning, rows, toy_policy_parameters), TUNED(toy_tuning, bytes, 1 << 10, 2 << 20),
    TUNED(toy_tuning, idle, 1, 2, 3), {}};

static const struct toy_shape quick = {0, 4}; /* a remark, with {braces} */
static const struct toy_shape risky = {3, 2};

static const struct toy_policy toy_rows_sm90[] = {
    /* count  shape  work */
    {    100, &quick,   1}, /* a row's remark */

    {   1000, &risky,   0},
};

static const struct toy_policy toy_rows[] = {
    {   1000, &quick,   0},
    {   1000, &risky,   0},
};

static const struct toy_tuning toy_sm90 = {.rows = toy_rows_sm90, .spare = 7, .bytes = 1 << 10, .idle = 2};
static const struct toy_tuning toy_portable = {.rows = toy_rows, .bytes = 1 << 10};

static const struct tuned_gpu toy_tunings[] = {
    {        90, &toy_sm90,     "older GPU"},
    {OTHER_GPUS, &toy_portable, nullptr},
};
/* clang-format on */
