/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints partix-info's output for people, or as key=value lines for scripts. Values are escaped in
 * both formats. */
#ifndef PARTIX_INFO_OUTPUT_H
#define PARTIX_INFO_OUTPUT_H

#include <stdbool.h>

void output_choose(bool parsable);

/* Begins a group, whose keys start with "prefix.". The parsable format omits the title. */
void output_group(const char *prefix, const char *title);

/* Begins an item within the group, whose keys start with "prefix.name.". */
void output_item(const char *name);

void output_text(const char *key, const char *value);
__attribute__((format(printf, 2, 3))) void output_format(const char *key, const char *format, ...);

#endif
