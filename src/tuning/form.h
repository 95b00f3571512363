/* What the headers of GPU policies have in common. `cprim tune` reads and rewrites them; see docs/tuning.md. */
#ifndef CPRIM_TUNING_FORM_H
#define CPRIM_TUNING_FORM_H

#include "simt/base.h"

#include <stddef.h>

/* An algorithm's tuning is a struct of numbers and of pointers to tables. Its list of them ends with OTHER_GPUS. */
struct tuned_gpu {
    int architecture;
    const void *tuning;
    const char *measured_on; /* null if it was only tested */
};

enum { OTHER_GPUS = 0 };

static inline const void *tuning_for(const struct tuned_gpu *gpus, int architecture) {
    while (gpus->architecture != architecture && gpus->architecture != OTHER_GPUS) gpus++;
    return gpus->tuning;
}

/* A member of a policy, as the tuner sees it. A list of them ends with {}. That of a table's row has the members in
 * their order, up to the last that is tuned. A tuning is written with designators, so its list may skip members. */
struct parameter {
    const char *name;
    size_t offset, bytes;
    u32 choice_count, choices[20];   /* ascending; a cell of 0 is left alone unless 0 is among them */
    const struct parameter *members; /* of the table or the single row that the member points to */
    size_t row_bytes;
};

#define MEMBER_OF(type, member)                                                                                        \
    .name = #member, .offset = offsetof(struct type, member), .bytes = sizeof(typeof(((struct type *)0)->member))
#define FIXED(type, member) {MEMBER_OF(type, member)}
#define TUNED(type, member, ...)                                                                                       \
    {                                                                                                                  \
        MEMBER_OF(type, member), .choice_count = sizeof(u32[]){__VA_ARGS__} / sizeof(u32), .choices = { __VA_ARGS__ }  \
    }
#define TABLE(type, member, list)                                                                                      \
    {MEMBER_OF(type, member), .members = (list), .row_bytes = sizeof *((struct type *)0)->member}

#endif
