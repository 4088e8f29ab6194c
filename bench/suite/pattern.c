/* SPDX-License-Identifier: BSD-3-Clause */
#include "pattern.h"

#include <string.h>

#include "job.h"

const struct pattern *const all_patterns[] = {
    &pattern_pingpong, &pattern_exchange, &pattern_halo,    &pattern_sweep,
    &pattern_tail,     &pattern_first,    &pattern_overlap, &pattern_pready,
    &pattern_parrived, &pattern_setup,    &pattern_idle,    NULL};

const struct pattern *pattern_named(const char *name)
{
    const struct pattern *const *pattern = all_patterns;
    while (*pattern && strcasecmp((*pattern)->name, name) != 0)
        pattern++;
    return *pattern;
}

bool pattern_takes(const struct pattern *pattern, enum method method)
{
    return method_is_partitioned(method) || !pattern->times_calls;
}

struct links links_both_ways(void)
{
    return (struct links){.count = 1, .to = {job.partner}, .from = {job.partner}};
}

struct links links_one_way(void)
{
    struct links links = links_both_ways();
    if (job.partner != job.rank)
        *(job.leads ? links.from : links.to) = MPI_PROC_NULL;
    return links;
}

void trial_each(const struct trial *trial, void (*action)(struct channel *channel))
{
    for (int i = 0; i < trial->link_count; i++)
        if (trial->receives[i])
            action(trial->receives[i]);
    for (int i = 0; i < trial->link_count; i++)
        if (trial->sends[i])
            action(trial->sends[i]);
}

void trial_exchange(const struct trial *trial)
{
    trial_each(trial, channel_start);
    for (int i = 0; i < trial->link_count; i++)
        if (trial->sends[i])
            channel_produce_all(trial->sends[i]);
    trial_each(trial, channel_wait);
}
