/* SPDX-License-Identifier: BSD-3-Clause */
/* The PARTIX_* environment variables. */
#ifndef PARTIX_BASE_SETTINGS_H
#define PARTIX_BASE_SETTINGS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

enum route_kind { ROUTE_AUTO, ROUTE_STAGED, ROUTE_SINGLE_COPY, ROUTE_MAPPED, ROUTE_NETWORK };

struct settings {
    enum route_kind route;
    enum { PLACE_AUTO, PLACE_INHERIT, PLACE_LISTED } placement;
    cpu_set_t progress_cpus; /* with PLACE_LISTED */
    bool gpu_direct;
};

extern struct settings settings;

/* Reads the environment. On a bad value, returns false and says why. */
bool settings_read(char *cause, size_t size);

/* Parses a value for the named setting into `into`. Names are the variables', in any letter case.
 */
bool settings_parse(const char *name, const char *text, struct settings *into, char *cause,
                    size_t size);

#endif
