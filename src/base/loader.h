/* SPDX-License-Identifier: BSD-3-Clause */
/* Queries to the dynamic loader. An object (a program or shared library) is named by any address
 * inside it. */
#ifndef PARTIX_BASE_LOADER_H
#define PARTIX_BASE_LOADER_H

#include <stdbool.h>

bool loader_same_object(const void *one, const void *other);

/* Whether `symbol` is one of the object's undefined dynamic symbols. */
bool loader_imports(const void *object, const char *symbol);

/* Keeps the object loaded until the process ends, even after dlclose. */
void loader_pin(const void *object);

#endif
