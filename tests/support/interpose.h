/* SPDX-License-Identifier: BSD-3-Clause */
/* For tests that stand between partix and a library by defining that library's functions. */
#ifndef PARTIX_TEST_INTERPOSE_H
#define PARTIX_TEST_INTERPOSE_H

#include <dlfcn.h>

#define INTERPOSE __attribute__((visibility("default")))

/* The definition that the test's own hides. */
#define NEXT(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

#endif
