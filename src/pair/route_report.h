/* SPDX-License-Identifier: BSD-3-Clause */
/* The lines of PARTIX_SHOW_ROUTES. Without that setting these do nothing. */
#ifndef PARTIX_PAIR_ROUTE_REPORT_H
#define PARTIX_PAIR_ROUTE_REPORT_H

#include "pair/pair.h"
#include "route/choose.h"

/* The receiver's choice. */
void report_route_choice(const struct partix_request *request, enum route_kind kind,
                         const struct reasons *reasons);

/* What became of it, from either side. */
__attribute__((format(printf, 2, 3))) void report_route_change(const struct partix_request *request,
                                                               const char *format, ...);

#endif
