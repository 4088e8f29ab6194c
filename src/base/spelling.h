/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds environment variables that look meant for partix, and that nothing reads. */
#ifndef PARTIX_BASE_SPELLING_H
#define PARTIX_BASE_SPELLING_H

#include <stdbool.h>

enum { SPELLING_NAME_SIZE = 80 };

/* Both are safe to print: they are cut short, and have '?' for each odd character. */
struct misspelling {
    char name[SPELLING_NAME_SIZE], nearest[SPELLING_NAME_SIZE];
};

/* Finds the next one from *cursor, which starts as `environ`. */
bool spelling_next(char ***cursor, struct misspelling *found);

#define SPELLING_FORMAT "%s is not a setting, and is ignored; the nearest is %s"

#endif
