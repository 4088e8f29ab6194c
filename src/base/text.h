/* SPDX-License-Identifier: BSD-3-Clause */
/* A line that is put together piece by piece. What does not fit is cut off. */
#ifndef PARTIX_BASE_TEXT_H
#define PARTIX_BASE_TEXT_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct text {
    char chars[512];
};

__attribute__((format(printf, 2, 0))) static inline void
text_add_list(struct text *text, const char *format, va_list arguments)
{
    size_t used = strlen(text->chars);
    (void)vsnprintf(text->chars + used, sizeof text->chars - used, format, arguments);
}

__attribute__((format(printf, 2, 3))) static inline void text_add(struct text *text,
                                                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

#endif
