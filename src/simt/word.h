/* Opaque values move in words as wide as their alignment allows. Define WORD_BYTES first. */
#ifndef CPRIM_SIMT_WORD_H
#define CPRIM_SIMT_WORD_H

#include "simt/simt.h"

#if WORD_BYTES == 1
typedef u8 word_t;
#elif WORD_BYTES == 2
typedef u16 word_t;
#elif WORD_BYTES == 8
typedef u64 word_t;
#else
typedef u32 word_t;
#endif

#endif
