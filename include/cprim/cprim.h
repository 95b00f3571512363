/* cprim: GPU parallel primitives in C. This header includes every family. */
#ifndef CPRIM_CPRIM_H
#define CPRIM_CPRIM_H

#include <cprim/core.h>
#include <cprim/topk.h>

#endif
