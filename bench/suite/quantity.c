/* SPDX-License-Identifier: BSD-3-Clause */
#include "quantity.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *name;
    double factor;
};

static const struct unit SIZES[] = {
    {"", 1},        {"b", 1},        {"k", 0x1p10}, {"kb", 0x1p10}, {"kib", 0x1p10}, {"m", 0x1p20},
    {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30}, {"gb", 0x1p30}, {"gib", 0x1p30}, {NULL, 0},
};
static const struct unit DURATIONS[] = {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6},
                                        {"ms", 1e-3}, {"s", 1},     {NULL, 0}};
static const struct unit PERCENTAGES[] = {{"", 0.01}, {"%", 0.01}, {NULL, 0}};

static const struct unit *find_unit(const struct unit *units, const char *text, size_t length)
{
    for (; units->name; units++)
        if (strlen(units->name) == length && strncasecmp(units->name, text, length) == 0)
            return units;
    return NULL;
}

static bool scan(const char *text, const struct unit *units, double *value)
{
    text += strspn(text, " ");
    if (!isdigit((unsigned char)*text) && *text != '.')
        return false;

    char *end;
    *value = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    size_t length = strcspn(end, " ");
    if (end[length + strspn(end + length, " ")] != '\0')
        return false;

    const struct unit *unit = find_unit(units, end, length);
    if (!unit)
        return *value == 0 && length == 0;
    *value *= unit->factor;
    return isfinite(*value);
}

bool quantity_size(const char *text, int *size)
{
    double value;
    if (!scan(text, SIZES, &value) || value < 1 || value > INT_MAX || value != floor(value))
        return false;
    *size = (int)value;
    return true;
}

bool quantity_duration(const char *text, double *seconds)
{
    return scan(text, DURATIONS, seconds);
}

bool quantity_percentage(const char *text, double *fraction)
{
    return scan(text, PERCENTAGES, fraction);
}

bool quantity_starts_with_unit(const char *text)
{
    size_t length = strcspn(text, ",:");
    return length > 0 && (find_unit(SIZES, text, length) || find_unit(DURATIONS, text, length));
}
