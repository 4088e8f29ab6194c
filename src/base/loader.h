/* SPDX-License-Identifier: BSD-3-Clause */
/* Questions to the dynamic loader. Any address inside a loaded object stands for that object. */
#ifndef PARTIX_BASE_LOADER_H
#define PARTIX_BASE_LOADER_H

#include <stdbool.h>

bool loader_same_object(const void *one, const void *other);

/* Whether the object refers to a symbol that it leaves to the loader to find. */
bool loader_imports(const void *object, const char *symbol);

/* Keeps the object in memory for good, whatever dlclose is called on. */
void loader_pin(const void *object);

#endif
