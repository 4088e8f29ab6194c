/* SPDX-License-Identifier: BSD-3-Clause */
/* The PARTIX_* environment variables. */
#ifndef PARTIX_BASE_SETTINGS_H
#define PARTIX_BASE_SETTINGS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum route_kind {
    ROUTE_AUTO,
    ROUTE_STAGED,
    ROUTE_SINGLE_COPY,
    ROUTE_MAPPED,
    ROUTE_NETWORK,
    ROUTE_KINDS
};

struct settings {
    enum route_kind route;
    bool shares_alloc_mem;
    enum { TCP_PAIRS_AUTO, TCP_PAIRS_PARTIX, TCP_PAIRS_LIBRARY } tcp_pairs;
    uint64_t start_timeout_ns; /* 0 means off */
    enum { PLACE_AUTO, PLACE_INHERIT, PLACE_LISTED } placement;
    cpu_set_t progress_cpus; /* with PLACE_LISTED */
    bool gpu_direct;
    const char *devices; /* as typed, or NULL */
    bool show_routes;
    uint64_t watchdog_ns;     /* 0 for off */
    uint64_t peer_timeout_ns; /* 0 for off */
    const char *trace;        /* a file name, or NULL for off */
};

extern struct settings settings;

/* One variable. `fallback` is its default, and `values` describes what it accepts. */
struct setting {
    const char *name, *fallback, *values, *help;
    bool (*parse)(const char *text, struct settings *into);
};

/* Drives parsing, partix-info and docs/settings.md. The last entry has no name. */
extern const struct setting setting_table[];

/* Reads the environment. On a bad value, returns false and writes the reason to `cause`. */
bool settings_read(char *cause, size_t size);

/* Parses a value for the named setting into `into`. `name` is the variable's name, in any letter
 * case. An unknown name is ignored. */
bool settings_parse(const char *name, const char *text, struct settings *into, char *cause,
                    size_t size);

#endif
