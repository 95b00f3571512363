#include "core/pairs.h"

#include "core/error.h"
#include "core/types.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

cprim_status cprim_read_pair_type(cprim_type key_type, const cprim_struct *key_struct, cprim_type value_type,
                                  const cprim_struct *value_struct, bool has_arrays, bool descending,
                                  struct pair_type *type) {
    *type = (struct pair_type){.order.smallest = descending};
    TRY(cprim_read_item_type("key_type", key_type, key_struct, &type->key));
    const struct element_type *const built_in = cprim_element_type(type->key.type);
    if (built_in) type->order = (struct order){built_in->infinity, built_in->is_signed, descending, false};
    if (!has_arrays && value_type == CPRIM_DEFAULT_TYPE && !value_struct->bytes) return CPRIM_OK;
    return cprim_read_item_type("value_type", value_type, value_struct, &type->value);
}

cprim_status cprim_check_pair_count(const char *name, i64 count) {
    if (count < 0) return INVALID("%s is %lld, but must not be negative", name, count);
    if (count > MAX_PAIRS) return FAIL(CPRIM_UNSUPPORTED, "%s is %lld, but the limit is %lld", name, count, MAX_PAIRS);
    return CPRIM_OK;
}

cprim_status cprim_add_sorted(struct buffers *buffers, const char *name, const void *input, const char *output_name,
                              const void *output, const struct item_type *item, i64 count) {
    TRY(cprim_add_items(buffers, name, input, item, count, input == output ? WRITTEN : READ));
    return input == output ? CPRIM_OK : cprim_add_items(buffers, output_name, output, item, count, WRITTEN);
}

/* A large block is fresh from the system, and faults on small pages can take as long as a pass of the sort. */
cprim_status cprim_allocate_spare(size_t bytes, size_t alignment, char **spare) {
    *spare = aligned_alloc(alignment, bytes);
    if (!*spare) return FAIL(CPRIM_OUT_OF_MEMORY, "no host memory for the %zu bytes that the sort needs", bytes);
    const size_t skipped = -(uintptr_t)*spare % HUGE_PAGE_BYTES;
    if (bytes >= skipped + HUGE_PAGE_BYTES) madvise(*spare + skipped, bytes - skipped, MADV_HUGEPAGE);
    return CPRIM_OK;
}
