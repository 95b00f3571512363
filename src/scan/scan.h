/* A checked call of cprim_scan, for the back ends. */
#ifndef CPRIM_SCAN_SCAN_H
#define CPRIM_SCAN_SCAN_H

#include "core/operation.h"
#include "scan/kernels/params.h"

cprim_status cprim_scan_cpu(const struct operation *operation, const struct scan_params *params, bool exclusive);

#endif
