/* cprim: GPU parallel primitives in C. This header includes every family. */
#ifndef CPRIM_CPRIM_H
#define CPRIM_CPRIM_H

#include <cprim/copy.h>
#include <cprim/core.h>
#include <cprim/lu.h>
#include <cprim/map.h>
#include <cprim/merge.h>
#include <cprim/reduce.h>
#include <cprim/runs.h>
#include <cprim/scan.h>
#include <cprim/sort.h>
#include <cprim/topk.h>

#endif
