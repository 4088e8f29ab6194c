/* SPDX-License-Identifier: BSD-3-Clause */
/* Formats the output of partix-info, as wrapped columns or as key=value lines. */
#include "info/output.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { VALUE_COLUMN = 16, WIDTH = 80 };

static bool for_scripts;
static const char *group;
static char item[64];

void output_choose(bool parsable)
{
    for_scripts = parsable;
}

void output_group(const char *prefix, const char *title)
{
    if (!for_scripts)
        printf("%s%s\n", group ? "\n" : "", title);
    group = prefix;
    item[0] = '\0';
}

void output_item(const char *name)
{
    if (!for_scripts)
        printf("  %s\n", name);
    (void)snprintf(item, sizeof item, "%s.", name);
}

/* Prints one byte of a value, and returns the columns used. Escaping keeps a value from starting a
 * new line or sending control codes to a terminal. */
static int put_escaped(unsigned char byte)
{
    if (byte == '\\')
        return printf("\\\\");
    return printf(byte < ' ' || byte > '~' ? "\\x%02x" : "%c", byte);
}

void output_text(const char *key, const char *value)
{
    int indent = *item ? 4 : 2;
    int column = for_scripts ? printf("%s.%s%s=", group, item, key)
                             : printf("%*s%-*s", indent, "", VALUE_COLUMN - indent, key);
    for (; *value; value++) {
        if (!for_scripts && *value == ' ' && column + 1 + strcspn(value + 1, " ") > WIDTH)
            column = printf("\n%*s", VALUE_COLUMN, "") - 1;
        else
            column += put_escaped((unsigned char)*value);
    }
    putchar('\n');
}

void output_format(const char *key, const char *format, ...)
{
    char value[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    output_text(key, value);
}
