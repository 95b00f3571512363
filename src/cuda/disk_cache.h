/* Compiled kernels on disk. Nothing here fails: a cache that cannot be used only costs time. */
#ifndef CPRIM_CUDA_DISK_CACHE_H
#define CPRIM_CUDA_DISK_CACHE_H

#include "cuda/compiler.h"

enum { CACHE_LIMIT_BYTES = 256 << 20 };

/* 128-bit FNV-1a. It names entries and detects damage; file ownership is what guards against tampering. */
__extension__ typedef unsigned __int128 digest_t;
#define EMPTY_DIGEST ((digest_t)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d)
digest_t cprim_digest(digest_t digest, const void *bytes, size_t size);

bool cprim_cache_read(digest_t key, struct image *image);
void cprim_cache_write(digest_t key, const struct image *image);

#endif
