/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/settings.h"

#include "base/util.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

struct settings settings;

/* Compares without regard to letter case, spaces, hyphens and underscores. */
static bool spells(const char *text, const char *word)
{
    for (; *text; text++) {
        if (!isspace((unsigned char)*text) && *text != '-' && *text != '_' &&
            tolower((unsigned char)*text) != *word++)
            return false;
    }
    return *word == '\0';
}

static int find_word(const char *text, const char *const words[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (spells(text, words[i]))
            return (int)i;
    }
    return -1;
}

static bool parse_route(const char *text, struct settings *into)
{
    static const char *const words[ROUTE_KINDS] = {[ROUTE_AUTO] = "auto",
                                                   [ROUTE_STAGED] = "staged",
                                                   [ROUTE_SINGLE_COPY] = "singlecopy",
                                                   [ROUTE_MAPPED] = "mapped",
                                                   [ROUTE_NETWORK] = "network"};
    int index = find_word(text, words, LENGTH(words));
    into->route = index < 0 ? ROUTE_AUTO : (enum route_kind)index;
    return index >= 0;
}

/* Returns 1 for a spelling of "on", 0 for a spelling of "off", and -1 for other text. */
static int find_switch(const char *text)
{
    static const char *const words[] = {"off", "on",    "0",    "1", "no",
                                        "yes", "false", "true", "n", "y"};
    int index = find_word(text, words, LENGTH(words));
    return index < 0 ? -1 : index % 2;
}

static bool parse_switch(const char *text, bool *on)
{
    int state = find_switch(text);
    *on = state == 1;
    return state >= 0;
}

static bool parse_alloc_mem(const char *text, struct settings *into)
{
    static const char *const words[] = {"library", "shared"};
    int index = find_word(text, words, LENGTH(words));
    into->shares_alloc_mem = index == 1;
    return index >= 0;
}

static bool parse_tcp_pairs(const char *text, struct settings *into)
{
    static const char *const words[] = {"auto", "partix", "library"};
    int index = find_word(text, words, LENGTH(words));
    into->tcp_pairs = index == 0   ? TCP_PAIRS_AUTO
                      : index == 1 ? TCP_PAIRS_PARTIX
                                   : TCP_PAIRS_LIBRARY;
    return index >= 0;
}

static bool parse_gpu_direct(const char *text, struct settings *into)
{
    return parse_switch(text, &into->gpu_direct);
}

static bool parse_show_routes(const char *text, struct settings *into)
{
    return parse_switch(text, &into->show_routes);
}

static bool parse_devices(const char *text, struct settings *into)
{
    into->devices = *text ? text : NULL;
    return true;
}

static bool parse_trace(const char *text, struct settings *into)
{
    static char name[PATH_MAX];
    int state = find_switch(text);
    into->trace = state == 1 ? "partix-trace.json" : NULL;
    if (state >= 0)
        return true;

    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    if (length >= sizeof name)
        return false;
    (void)snprintf(name, length + 1, "%s", text);
    into->trace = name;
    return true;
}

/* Avoids strtod, which would follow the program's locale for the decimal point. */
static bool scan_decimal(const char **text, double *number)
{
    size_t digits = 0;
    for (*number = 0; isdigit((unsigned char)**text); ++*text, digits++)
        *number = *number * 10 + (**text - '0');
    if (**text == '.') {
        double place = 1;
        for (++*text; isdigit((unsigned char)**text); ++*text, digits++) {
            place /= 10;
            *number += place * (**text - '0');
        }
    }
    return digits > 0;
}

static bool parse_time(const char *text, uint64_t *time_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9},         {"ms", 1e6},   {"msec", 1e6},    {"s", 1e9},
                 {"sec", 1e9},      {"secs", 1e9}, {"second", 1e9},  {"seconds", 1e9},
                 {"m", 60e9},       {"min", 60e9}, {"mins", 60e9},   {"minute", 60e9},
                 {"minutes", 60e9}, {"h", 3600e9}, {"hour", 3600e9}, {"hours", 3600e9}};
    const double shortest_ns = 1e6, longest_ns = 1000 * 3600e9;

    *time_ns = 0;
    if (find_switch(text) == 0)
        return true;
    double number;
    text += strspn(text, SPACES);
    if (!scan_decimal(&text, &number))
        return false;
    for (size_t i = 0; i < LENGTH(units); i++) {
        double ns = number * units[i].ns + 0.5;
        if (spells(text, units[i].name) && (number == 0 || ns >= shortest_ns) &&
            ns < longest_ns + 1) {
            *time_ns = (uint64_t)ns;
            return true;
        }
    }
    return false;
}

static bool parse_watchdog(const char *text, struct settings *into)
{
    return parse_time(text, &into->watchdog_ns);
}

static bool parse_peer_timeout(const char *text, struct settings *into)
{
    return parse_time(text, &into->peer_timeout_ns);
}

static bool parse_start_timeout(const char *text, struct settings *into)
{
    return parse_time(text, &into->start_timeout_ns);
}

/* Reads a CPU number and the spaces around it. */
static bool scan_cpu(const char **text, long *cpu)
{
    char *end;
    *cpu = strtol(*text, &end, 10);
    bool valid = end != *text && *cpu >= 0 && *cpu < CPU_SETSIZE;
    *text = end + strspn(end, SPACES);
    return valid;
}

static bool parse_progress_cpu(const char *text, struct settings *into)
{
    static const char *const words[] = {"auto", "inherit"};
    int index = find_word(text, words, LENGTH(words));
    into->placement = index == 0 ? PLACE_AUTO : index == 1 ? PLACE_INHERIT : PLACE_LISTED;
    CPU_ZERO(&into->progress_cpus);
    if (index >= 0)
        return true;
    for (;; text++) {
        long low, high;
        if (!scan_cpu(&text, &low))
            return false;
        high = low;
        if (*text == '-') {
            text++;
            if (!scan_cpu(&text, &high) || high < low)
                return false;
        }
        for (long cpu = low; cpu <= high; cpu++)
            CPU_SET((size_t)cpu, &into->progress_cpus);
        if (*text != ',')
            return *text == '\0';
    }
}

const struct setting setting_table[] = {
    {"PARTIX_ROUTE", "auto", "auto, staged, single-copy, mapped or network",
     "Prefers a route where the pair can take it. The Info key partix_route does so for one "
     "request; the receiver's preference comes first.",
     parse_route},
    {"PARTIX_ALLOC_MEM", "library", "library or shared",
     "With shared, MPI_Alloc_mem under the standard names returns shared memory, as MPIX_Alloc_mem "
     "does. The Info key partix_alloc_mem decides for one call.",
     parse_alloc_mem},
    {"PARTIX_TCP_PAIRS", "auto", "auto, partix or library",
     "Who serves the standard names between hosts that UCX joins only by TCP. With auto it is the "
     "MPI library if a host has an adapter for a fast network, such as Slingshot.",
     parse_tcp_pairs},
    {"PARTIX_PROGRESS_CPU", "auto", "auto, inherit or a list of CPUs such as 2,4-7",
     "Where the progress thread runs. With a list, the n-th rank of a host takes the n-th CPU.",
     parse_progress_cpu},
    {"PARTIX_GPU_DIRECT", "on", "on or off",
     "With off, device payloads always go through pinned staging and the progress thread.",
     parse_gpu_direct},
    {"PARTIX_DEVICES", "", "a list of GPU numbers such as 0,2,1,2",
     "The GPUs that the ranks of a host take in turn, if the program asks partix to choose. "
     "Repeats share a GPU. Without a list, all usable ones.",
     parse_devices},
    {"PARTIX_SHOW_ROUTES", "off", "on or off", "Prints each pair's route and why it was chosen.",
     parse_show_routes},
    {"PARTIX_WATCHDOG", "off", "off or a time from 1ms to 1000h such as 30, 0.5s, 500ms or 2m",
     "Reports a request that has waited this long, and what it waits for. A bare number is in "
     "seconds.",
     parse_watchdog},
    {"PARTIX_PEER_TIMEOUT", "off", "off or a time from 1ms to 1000h such as 30, 0.5s, 500ms or 2m",
     "Ends the job when a rank that shares no memory with this one has not answered for this long. "
     "A rank that computes answers, and one that is stopped does not. Allow at least the time that "
     "32 MiB takes to cross the network.",
     parse_peer_timeout},
    {"PARTIX_START_TIMEOUT", "10s", "off or a time from 1ms to 1000h such as 30, 0.5s, 500ms or 2m",
     "Ends the job when some ranks have not started partix this long after MPI_Init. Each rank of "
     "the job adds 0.1 s, up to 5 minutes.",
     parse_start_timeout},
    {"PARTIX_TRACE", "off", "off, on or a file name",
     "Writes a trace that Perfetto opens. With on, the file is partix-trace.json.", parse_trace},
    {0},
};

bool settings_parse(const char *name, const char *text, struct settings *into, char *cause,
                    size_t size)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        if (strcasecmp(name, setting->name) == 0 &&
            !setting->parse(text[strspn(text, SPACES)] ? text : setting->fallback, into)) {
            (void)snprintf(cause, size, "%s is '%.40s', but must be %s", name, text,
                           setting->values);
            return false;
        }
    }
    return true;
}

bool settings_read(char *cause, size_t size)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        const char *text = getenv(setting->name);
        if (!settings_parse(setting->name, text ? text : "", &settings, cause, size))
            return false;
    }
    return true;
}
