/* Arrays of f16 to and from floats, and their differences, in the CPU's own instructions where it has them. */
#ifndef CPRIM_CORE_F16_H
#define CPRIM_CORE_F16_H

#include "simt/base.h"

void cprim_widen_f16(const u16 *halves, i64 count, float *floats);
void cprim_narrow_to_f16(const float *floats, i64 count, u16 *halves);

/* `out` overlaps neither input. */
void cprim_subtract_f16(const u16 *a, const u16 *b, i64 count, u16 *out);

#endif
