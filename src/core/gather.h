/* Reads items in host memory that lie along axes with any strides. */
#ifndef CPRIM_CORE_GATHER_H
#define CPRIM_CORE_GATHER_H

#include <stddef.h>
#include <stdint.h>

enum { STRIDED_MAX_RANK = 64 };

struct strided_axis {
    int64_t size, stride; /* in items */
};

/* Items are numbered in C order. There is at least one. */
struct strided {
    const char *data;
    int64_t bytes; /* of an item: 1, 2, 4 or 8 */
    int rank;
    struct strided_axis axes[STRIDED_MAX_RANK];
};

/* Describes the same sequence with the fewest axes, but at least one. */
void cprim_merge_axes(struct strided *items);

/* Renumbers merged items to follow their addresses. Returns whether that changed their order. */
bool cprim_order_by_address(const struct strided *items, struct strided *ordered);

/* How much to gather at once so that cache lines are used up, if merged items lie closer along some other axis than
 * along the last. Otherwise 0. */
int64_t cprim_gather_bytes(const struct strided *items);

/* Copies `count` merged items from number `first` on. */
void cprim_gather(const struct strided *items, int64_t first, int64_t count, void *out);

#endif
