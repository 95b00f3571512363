/* What the files of the merge's CPU back end share. */
#ifndef CPRIM_MERGE_CPU_H
#define CPRIM_MERGE_CPU_H

#include "merge/merge.h"

struct span {
    char *keys, *values;
    i64 count;
};

static inline struct span part_of(const struct merge_job *job, struct span span, i64 begin, i64 end) {
    const size_t key = job->type.key.bytes, value = job->type.value.bytes;
    if (begin) span = (struct span){span.keys + begin * key, value ? span.values + begin * value : nullptr, 0};
    span.count = end - begin;
    return span;
}

bool cprim_merge_precedes(const struct merge_job *job, const char *a, const char *b);
void cprim_copy_span(const struct merge_job *job, struct span destination, struct span source);

/* How many of the first `rank` merged items come from `a`. */
i64 cprim_share_of_a(const struct merge_job *job, struct span a, struct span b, i64 rank);

void cprim_merge_serially(const struct merge_job *job, struct span a, struct span b, struct span merged);

#endif
