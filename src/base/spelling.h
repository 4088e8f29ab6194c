/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds environment variables that look like misspelt partix settings. */
#ifndef PARTIX_BASE_SPELLING_H
#define PARTIX_BASE_SPELLING_H

#include <stdbool.h>

enum { SPELLING_NAME_SIZE = 80 };

/* Both names are safe to print: they are truncated, with '?' for each unprintable character. */
struct misspelling {
    char name[SPELLING_NAME_SIZE], nearest[SPELLING_NAME_SIZE];
};

/* Finds the next misspelling from *cursor, which starts as `environ`. False if there is none. */
bool spelling_next(char ***cursor, struct misspelling *found);

#define SPELLING_FORMAT "%s is not a setting, and is ignored; the nearest is %s"

#endif
