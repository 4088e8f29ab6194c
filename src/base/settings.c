/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/settings.h"

#include "base/util.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct settings settings;

/* Compares without regard to letter case, spaces, hyphens and underscores. */
static bool spells(const char *text, const char *word)
{
    for (; *text; text++) {
        if (!isspace((unsigned char)*text) && *text != '-' && *text != '_' &&
            tolower((unsigned char)*text) != *word++)
            return false;
    }
    return *word == '\0';
}

static int find_word(const char *text, const char *const words[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (spells(text, words[i]))
            return (int)i;
    }
    return -1;
}

static bool parse_route(const char *text, struct settings *into)
{
    static const char *const words[] = {"auto", "staged", "singlecopy", "mapped", "network"};
    int index = find_word(text, words, LENGTH(words));
    into->route = index < 0 ? ROUTE_AUTO : (enum route_kind)index;
    return index >= 0;
}

static bool parse_gpu_direct(const char *text, struct settings *into)
{
    static const char *const words[] = {"off", "on",    "0",    "1", "no",
                                        "yes", "false", "true", "n", "y"};
    int index = find_word(text, words, LENGTH(words));
    into->gpu_direct = index % 2 == 1;
    return index >= 0;
}

/* Reads a CPU number and the spaces around it. */
static bool scan_cpu(const char **text, long *cpu)
{
    char *end;
    *cpu = strtol(*text, &end, 10);
    bool valid = end != *text && *cpu >= 0 && *cpu < CPU_SETSIZE;
    *text = end + strspn(end, " \t");
    return valid;
}

static bool parse_progress_cpu(const char *text, struct settings *into)
{
    static const char *const words[] = {"auto", "inherit"};
    int index = find_word(text, words, LENGTH(words));
    into->placement = index == 0 ? PLACE_AUTO : index == 1 ? PLACE_INHERIT : PLACE_LISTED;
    CPU_ZERO(&into->progress_cpus);
    if (index >= 0)
        return true;
    for (;; text++) {
        long low, high;
        if (!scan_cpu(&text, &low))
            return false;
        high = low;
        if (*text == '-') {
            text++;
            if (!scan_cpu(&text, &high) || high < low)
                return false;
        }
        for (long cpu = low; cpu <= high; cpu++)
            CPU_SET((size_t)cpu, &into->progress_cpus);
        if (*text != ',')
            return *text == '\0';
    }
}

static const struct {
    const char *name, *fallback, *values;
    bool (*parse)(const char *text, struct settings *into);
} table[] = {
    {"PARTIX_ROUTE", "auto", "auto, staged, single-copy, mapped or network", parse_route},
    {"PARTIX_PROGRESS_CPU", "auto", "auto, inherit or a list of CPUs such as 2,4-7",
     parse_progress_cpu},
    {"PARTIX_GPU_DIRECT", "on", "on or off", parse_gpu_direct},
};

bool settings_parse(const char *name, const char *text, struct settings *into, char *cause,
                    size_t size)
{
    for (size_t i = 0; i < LENGTH(table); i++) {
        if (strcasecmp(name, table[i].name) == 0 &&
            !table[i].parse(text[strspn(text, " \t")] ? text : table[i].fallback, into)) {
            (void)snprintf(cause, size, "%s is '%.40s', but must be %s", name, text,
                           table[i].values);
            return false;
        }
    }
    return true;
}

bool settings_read(char *cause, size_t size)
{
    for (size_t i = 0; i < LENGTH(table); i++) {
        const char *text = getenv(table[i].name);
        if (!settings_parse(table[i].name, text ? text : "", &settings, cause, size))
            return false;
    }
    return true;
}
