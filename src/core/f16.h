/* Arrays of f16 to and from floats, in the CPU's own instructions where it has them. */
#ifndef CPRIM_CORE_F16_H
#define CPRIM_CORE_F16_H

#include "simt/base.h"

void cprim_widen_f16(const u16 *halves, i64 count, float *floats);
void cprim_narrow_to_f16(const float *floats, i64 count, u16 *halves);

#endif
