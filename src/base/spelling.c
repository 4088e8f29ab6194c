/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/spelling.h"

#include "base/settings.h"
#include "base/util.h"

#include <stdio.h>
#include <string.h>

#define PREFIX "PARTIX_"
#define UCX_PREFIX "PARTIX_UCX_"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours between two names. */
static uint64_t distance(const char *a, size_t a_length, const char *b)
{
    uint8_t cost[SPELLING_NAME_SIZE][SPELLING_NAME_SIZE];
    size_t b_length = strlen(b);
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t least = i + j;
            if (i > 0 && j > 0)
                least = min_u64(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                                min_u64(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = min_u64(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a_length][b_length];
}

/* The edit distance, but at most 2 if one name contains the other after the prefix. That catches a
 * word too many or too few, as in PARTIX_CPU. */
static uint64_t remoteness(const char *name, const char *setting)
{
    uint64_t edits = distance(name, strlen(name), setting);
    if (!starts_with(name, PREFIX))
        return edits;
    const char *ours = setting + strlen(PREFIX), *theirs = name + strlen(PREFIX);
    bool part = strstr(theirs, ours) || (strlen(theirs) >= 3 && strstr(ours, theirs));
    return part ? min_u64(edits, 2) : edits;
}

/* Environment modules and build systems use names such as PARTIX_ROOT to locate a package. */
static bool locates_package(const char *name)
{
    static const char *const words[] = {"ROOT", "DIR",     "HOME", "PREFIX", "PATH",
                                        "BIN",  "INCLUDE", "INC",  "LIB",    "VERSION"};
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (starts_with(name, PREFIX) && strcmp(name + strlen(PREFIX), words[i]) == 0)
            return true;
    }
    return false;
}

static bool is_misspelt(const char *entry, struct misspelling *found)
{
    /* UCX itself warns of unknown variables with this prefix. */
    if (starts_with(entry, UCX_PREFIX))
        return false;

    char upper[SPELLING_NAME_SIZE] = "";
    *found = (struct misspelling){0};
    size_t length = min_u64(strcspn(entry, "="), SPELLING_NAME_SIZE - 1);
    for (size_t i = 0; i < length; i++) {
        char character = entry[i] >= ' ' && entry[i] <= '~' ? entry[i] : '?';
        found->name[i] = character;
        upper[i] = character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character;
    }
    if (locates_package(upper))
        return false;
    size_t ucx_length = strlen(UCX_PREFIX);
    if (length > ucx_length && distance(upper, ucx_length, UCX_PREFIX) <= 1 &&
        upper[ucx_length - 1] == '_') {
        (void)snprintf(found->nearest, sizeof found->nearest, UCX_PREFIX "%.*s",
                       (int)(length - ucx_length), upper + ucx_length);
        return true;
    }

    uint64_t least = UINT64_MAX;
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        uint64_t edits = remoteness(upper, setting->name);
        if (edits < least) {
            least = edits;
            (void)snprintf(found->nearest, sizeof found->nearest, "%s", setting->name);
        }
    }
    return strcmp(found->name, found->nearest) != 0 && (starts_with(upper, PREFIX) || least <= 1);
}

bool spelling_next(char ***cursor, struct misspelling *found)
{
    while (*cursor && **cursor) {
        if (is_misspelt(*(*cursor)++, found))
            return true;
    }
    return false;
}
