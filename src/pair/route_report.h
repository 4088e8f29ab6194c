/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the lines of PARTIX_SHOW_ROUTES. Without that setting, these calls do nothing. */
#ifndef PARTIX_PAIR_ROUTE_REPORT_H
#define PARTIX_PAIR_ROUTE_REPORT_H

#include "pair/pair.h"
#include "route/choose.h"

/* Reports the route that the receiver chose, and why it refused the others. */
void report_route_choice(const struct partix_request *request, enum route_kind kind,
                         const struct reasons *reasons);

/* Reports, from either side, a later change of route or why one did not happen. */
__attribute__((format(printf, 2, 3))) void report_route_change(const struct partix_request *request,
                                                               const char *format, ...);

#endif
