/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses a rank's GPU, from the list in PARTIX_DEVICES or from all usable GPUs. */
#include "list.h"

#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_QUOTED = 24 }; /* the most characters of an entry that an error message quotes */

/* Why the GPU cannot be used, or NULL. */
static const char *why_unusable(int ordinal)
{
    struct gpu_info info;
    int error = gpu_calls.describe(ordinal, &info);
    return error ? gpu_calls.explain(error) : info.unusable;
}

bool gpu_pick_usable(int count, int turn, int *ordinal)
{
    int usable = 0;
    for (int i = 0; i < count; i++)
        usable += !why_unusable(i);
    for (int i = 0, passed = 0; i < count && usable; i++) {
        if (!why_unusable(i) && passed++ == turn % usable)
            *ordinal = i;
    }
    return usable > 0;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Parses one entry of the list. If it is bad, returns false and writes the reason to `cause`. */
static bool read_entry(const char *entry, int count, int *ordinal, char *cause, size_t size)
{
    size_t digits = strspn(entry, "0123456789"), length = strcspn(entry, ",");
    int quoted = length < MAX_QUOTED ? (int)length : MAX_QUOTED;
    long number = strtol(entry, NULL, 10);
    if (!digits || skip_spaces(entry + digits) != entry + length) {
        (void)snprintf(
            cause, size,
            "PARTIX_DEVICES has \"%.*s\" in place of a GPU's number; write it as 0,2,1,2", quoted,
            entry);
    } else if (number >= count) {
        (void)snprintf(cause, size,
                       "PARTIX_DEVICES names GPU %.*s, but the process sees %d, from 0", quoted,
                       entry, count);
    } else if (why_unusable((int)number)) {
        (void)snprintf(cause, size, "PARTIX_DEVICES names GPU %ld, which is unusable: %s", number,
                       why_unusable((int)number));
    } else {
        *ordinal = (int)number;
        return true;
    }
    return false;
}

bool gpu_pick_listed(const char *list, int count, int turn, int *ordinal, char *cause, size_t size)
{
    int entries = *skip_spaces(list) != '\0', listed = 0;
    for (const char *at = list; *at; at++)
        entries += *at == ',';
    for (int i = 0; i < entries; i++, list += strcspn(list, ",") + 1) {
        if (!read_entry(skip_spaces(list), count, &listed, cause, size))
            return false;
        if (i == turn % entries)
            *ordinal = listed;
    }
    return true;
}
