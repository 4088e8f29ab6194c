/* SPDX-License-Identifier: BSD-3-Clause */
/* Formats the lines of PARTIX_SHOW_ROUTES, and writes them to stderr. */
#include "pair/route_report.h"

#include "base/text.h"
#include "transport/transport.h"

#include <inttypes.h>
#include <stdio.h>

static void print(const struct partix_request *request, const struct text *news)
{
    const struct link *link = &request->link;
    (void)fprintf(stderr, "partix: route from rank %d to rank %d, tag %d, %" PRIu64 " bytes: %s\n",
                  link->sends ? transport.rank : link->peer,
                  link->sends ? link->peer : transport.rank, request->key.tag, link->bytes,
                  news->chars);
}

void report_route_choice(const struct partix_request *request, enum route_kind kind,
                         const struct reasons *reasons)
{
    if (!settings.show_routes)
        return;
    struct text news = {0};
    text_add(&news, "%s (%s)", route_of_kind(kind)->name, reasons->chosen);
    for (enum route_kind other = ROUTE_KINDS - 1; other > ROUTE_AUTO; other--) {
        if (other != kind && reasons->refused[other])
            text_add(&news, "; not %s (%s)", route_of_kind(other)->name, reasons->refused[other]);
    }
    print(request, &news);
}

void report_route_change(const struct partix_request *request, const char *format, ...)
{
    if (!settings.show_routes)
        return;
    struct text news = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&news, format, arguments);
    va_end(arguments);
    print(request, &news);
}
