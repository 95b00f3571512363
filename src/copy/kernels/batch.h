/* A batch of copies, as the host and the kernels read it. */
#ifndef CPRIM_COPY_KERNELS_BATCH_H
#define CPRIM_COPY_KERNELS_BATCH_H

#include "simt/base.h"

/* Without a buffer, `places` holds addresses; with one, offsets into it. */
struct copy_side {
    struct int_array places;
    u64 buffer;
    i64 length;
};

struct batch {
    i64 count, item_bytes;
    i64 max_size; /* in items: more than any memory holds, and few enough that sums of work cannot overflow */
    struct int_array sizes;
    struct copy_side sources, destinations;
};

struct copy {
    u64 source, destination;
    i64 bytes;
};

/* Turns a place into an address, and cuts the size to what the buffer has left. */
FN u64 address_of_place(const struct copy_side *side, i64 place, i64 item_bytes, i64 *size) {
    if (!side->buffer) return (u64)place;
    const i64 offset = clamp_i64(place, 0, side->length);
    *size = min_i64(*size, side->length - offset);
    return side->buffer + (u64)(offset * item_bytes);
}

FN i64 size_at(const struct batch *batch, i64 index) {
    return clamp_i64(int_at(batch->sizes, index), 0, batch->max_size);
}

FN struct copy copy_at(const struct batch *batch, i64 index) {
    const i64 from = int_at(batch->sources.places, index), to = int_at(batch->destinations.places, index);
    i64 size = size_at(batch, index);
    struct copy copy;
    copy.source = address_of_place(&batch->sources, from, batch->item_bytes, &size);
    copy.destination = address_of_place(&batch->destinations, to, batch->item_bytes, &size);
    copy.bytes = size * batch->item_bytes;
    return copy;
}

#endif
