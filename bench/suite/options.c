/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "pattern.h"
#include "quantity.h"
#include "support/measure.h"

enum { MAX_THREADS = 1024, MAX_ROUNDS = 1000000, MAX_IDLE_REQUESTS = 1000000, MAX_COUNTS = 64 };

static const double MAX_SECONDS = 86400;

const char *const method_names[] = {
    "partix", "partix-host", "partix-crowded", "library", "persistent", "isend", NULL};
const char *const trigger_names[] = {"host", "flags", "kernel", NULL};
const char *const memory_names[] = {"malloc", "alloc-mem", "pinned", "device", NULL};
const char *const order_names[] = {"forward", "reversed", "shuffled", NULL};
const char *const noise_names[] = {"single", "uniform", "gaussian", NULL};
static const char *const route_names[] = {"auto",   "staged",  "single-copy",
                                          "mapped", "network", NULL};

struct options options = {
    .methods = {[METHOD_PARTIX] = true,
                [METHOD_LIBRARY] = true,
                [METHOD_PERSISTENT] = true,
                [METHOD_ISEND] = true},
    .threads = 1,
    .idle_requests = 10000,
    .compute_seconds = -1,
    .quiet_seconds = -1,
    .noise = 0.04,
    .case_seconds = 0.2,
    .warm_up_rounds = 1,
    .timeout_seconds = 60,
};

static const char USAGE[] =
    "Usage: mpiexec -n RANKS partix-bench [OPTION]... [PATTERN]...\n"
    "Times partix in turns with the MPI library's own calls, and verifies the data.\n"
    "\n"
    "  -m, --message-size [MIN:]MAX  total bytes, doubling from MIN (default 8:4M)\n"
    "  -p, --partitions N,...     partition counts for that sweep (default 16)\n"
    "  -c, --cases NxBYTES,...    partitions x bytes in each, in place of the sweep\n"
    "  -M, --methods NAME,...     partix, library, persistent, isend (the default four),\n"
    "                             partix-host, partix-crowded\n"
    "  -T, --trigger NAME         what marks for partix: host (default), flags, kernel\n"
    "  -b, --memory NAME          malloc (default), alloc-mem, pinned, device\n"
    "  -t, --threads N            threads that mark (default 1)\n"
    "  -o, --order NAME           of the marks: forward (default), reversed, shuffled\n"
    "  -w, --rewrite              write, and read back, every cache line in each round\n"
    "  -R, --route NAME           auto, staged, single-copy, mapped, network\n"
    "      --compute TIME         work in a round of tail, first, overlap and sweep\n"
    "                             (default 50 us, plus 0.5 ms for each MB)\n"
    "      --quiet TIME           the pause in first (default 20 us) and idle (50 ms)\n"
    "      --noise PERCENT        of the compute time, in overlap (default 4)\n"
    "      --noise-model NAME     single (default), uniform, gaussian\n"
    "      --idle-requests N      beside partix-crowded (default 10000)\n"
    "      --time TIME            to spend on a case (default 200 ms)\n"
    "  -i, --iterations N         rounds in a repetition (default: chosen by --time)\n"
    "  -r, --repetitions N        turns of each method (default: 3 to 21, by --time)\n"
    "  -x, --warmup N             untimed rounds before a repetition (default 1)\n"
    "      --timeout TIME         for one repetition; 0 is none (default 60 s)\n"
    "      --csv FILE             also write CSV; with -, in place of the table\n"
    "  -h, --help\n"
    "Sizes are written 100, 64k, 1.5M or 2 MiB, and times 50us or 1.5s.\n"
    "\n"
    "Patterns (default pingpong), and what each one times:\n";

enum { COMPUTE = 256, QUIET, NOISE, NOISE_MODEL, IDLE_REQUESTS, TIME, TIMEOUT, CSV };

static const char SHORT_OPTIONS[] = "-:m:p:c:M:T:b:t:o:wR:i:r:x:h";
static const struct option LONG_OPTIONS[] = {
    {"message-size", required_argument, NULL, 'm'},
    {"partitions", required_argument, NULL, 'p'},
    {"cases", required_argument, NULL, 'c'},
    {"methods", required_argument, NULL, 'M'},
    {"trigger", required_argument, NULL, 'T'},
    {"memory", required_argument, NULL, 'b'},
    {"threads", required_argument, NULL, 't'},
    {"order", required_argument, NULL, 'o'},
    {"rewrite", no_argument, NULL, 'w'},
    {"route", required_argument, NULL, 'R'},
    {"compute", required_argument, NULL, COMPUTE},
    {"quiet", required_argument, NULL, QUIET},
    {"noise", required_argument, NULL, NOISE},
    {"noise-model", required_argument, NULL, NOISE_MODEL},
    {"idle-requests", required_argument, NULL, IDLE_REQUESTS},
    {"time", required_argument, NULL, TIME},
    {"iterations", required_argument, NULL, 'i'},
    {"repetitions", required_argument, NULL, 'r'},
    {"warmup", required_argument, NULL, 'x'},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"csv", required_argument, NULL, CSV},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

static struct {
    bool named;
    int smallest;
    int largest;
    int count;
    int partitions[MAX_COUNTS];
} sweep = {.smallest = 8, .largest = 4 << 20, .count = 1, .partitions = {16}};

static const char *option_name; /* of the one being parsed */

/* Keeps the first fault. */
static __attribute__((format(printf, 1, 2))) void reject(const char *format, ...)
{
    if (options.error[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options.error, sizeof options.error, format, arguments);
    va_end(arguments);
}

static void reject_value(const char *expected, const char *text)
{
    reject("--%s takes %s, not '%s'", option_name, expected, text);
}

static int parse_name(const char *text, const char *const names[])
{
    char list[128];
    char *end = list;

    for (int i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        end = stpcpy(stpcpy(end, i == 0 ? "" : names[i + 1] ? ", " : " or "), names[i]);
    }
    reject_value(list, text);
    return 0;
}

static int parse_count(const char *text, int low, int high)
{
    int count = 0;
    if ((strcmp(text, "0") == 0 || quantity_size(text, &count)) && count >= low && count <= high)
        return count;
    reject("--%s takes a number from %d to %d, not '%s'", option_name, low, high, text);
    return low;
}

static int parse_size(const char *text)
{
    int size = 1;
    if (!quantity_size(text, &size))
        reject_value("sizes from 1 byte to under 2 GiB, such as 100, 64k or 2 MiB", text);
    return size;
}

static double parse_duration(const char *text)
{
    double seconds;
    if (quantity_duration(text, &seconds) && seconds <= MAX_SECONDS)
        return seconds;
    reject_value("a time of up to a day with its unit, such as 50us or 1.5s", text);
    return 0;
}

static void add_shape(struct shape shape)
{
    if (options.shape_count == MAX_SHAPES)
        reject("there are more than %d cases", MAX_SHAPES);
    else if (shape_bytes(shape) > INT_MAX)
        reject("the case %dx%d is not under 2 GiB", shape.partitions, shape.partition_bytes);
    else
        options.shapes[options.shape_count++] = shape;
}

static void parse_case(char *text)
{
    char *times = strpbrk(text, "xX");
    if (!times) {
        reject_value("partitions x bytes, such as 16x64k", text);
        return;
    }
    *times = '\0';
    int partitions = parse_count(text, 1, INT_MAX);
    add_shape((struct shape){partitions, parse_size(times + 1)});
}

static void parse_partitions(char *text)
{
    if (sweep.count == MAX_COUNTS)
        reject("--partitions takes at most %d counts", MAX_COUNTS);
    else
        sweep.partitions[sweep.count++] = parse_count(text, 1, INT_MAX);
}

static void parse_method(char *text)
{
    options.methods[parse_name(text + strspn(text, " "), method_names)] = true;
}

static void parse_list(char *text, void (*parse_item)(char *))
{
    while (text)
        parse_item(strsep(&text, ","));
}

static void parse_range(char *text)
{
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '\0';
    sweep.largest = parse_size(colon ? colon + 1 : text);
    sweep.smallest = colon ? parse_size(text) : sweep.largest < 8 ? sweep.largest : 8;
    if (sweep.smallest > sweep.largest)
        reject("--message-size takes MIN:MAX, and %d exceeds %d", sweep.smallest, sweep.largest);
}

static void add_pattern(const char *name)
{
    const struct pattern *pattern = pattern_named(name);
    if (!pattern)
        reject("unknown pattern '%s'; see --help", name);
    else if (options.pattern_count == MAX_PATTERNS)
        reject("there are more than %d patterns", MAX_PATTERNS);
    else
        options.patterns[options.pattern_count++] = pattern;
}

static void apply(int key, char *text)
{
    switch (key) {
    case 'm':
        sweep.named = true;
        parse_range(text);
        break;
    case 'p':
        sweep.named = true;
        sweep.count = 0;
        parse_list(text, parse_partitions);
        break;
    case 'c':
        parse_list(text, parse_case);
        break;
    case 'M':
        options.methods_named = true;
        memset(options.methods, 0, sizeof options.methods);
        parse_list(text, parse_method);
        break;
    case 'T':
        options.trigger = (enum trigger)parse_name(text, trigger_names);
        break;
    case 'b':
        options.memory = (enum memory)parse_name(text, memory_names);
        break;
    case 't':
        options.threads = parse_count(text, 1, MAX_THREADS);
        break;
    case 'o':
        options.order = (enum order)parse_name(text, order_names);
        break;
    case 'R':
        options.route = route_names[parse_name(text, route_names)];
        break;
    case COMPUTE:
        options.compute_seconds = parse_duration(text);
        break;
    case QUIET:
        options.quiet_seconds = parse_duration(text);
        break;
    case NOISE:
        if (!quantity_percentage(text, &options.noise) || options.noise > 10)
            reject_value("a percentage from 0 to 1000", text);
        break;
    case NOISE_MODEL:
        options.noise_model = (enum noise)parse_name(text, noise_names);
        break;
    case IDLE_REQUESTS:
        options.idle_requests = parse_count(text, 1, MAX_IDLE_REQUESTS);
        break;
    case TIME:
        options.case_seconds = parse_duration(text);
        break;
    case 'i':
        options.rounds = parse_count(text, 1, MAX_ROUNDS);
        break;
    case 'r':
        options.repetitions = parse_count(text, 1, BENCH_MAX_REPETITIONS);
        break;
    case 'x':
        options.warm_up_rounds = parse_count(text, 0, MAX_ROUNDS);
        break;
    case TIMEOUT:
        options.timeout_seconds = (unsigned)ceil(parse_duration(text));
        break;
    }
}

static void name_option(int key)
{
    for (const struct option *option = LONG_OPTIONS; option->name; option++)
        if (option->val == key)
            option_name = option->name;
}

/* The shell splits "2 MiB" into two words. */
static void apply_with_unit(int key, int argc, char **argv)
{
    bool split = optind < argc && quantity_starts_with_unit(argv[optind]);
    char *text;
    if (asprintf(&text, "%s%s", optarg, split ? argv[optind++] : "") < 0) {
        reject("out of memory");
        return;
    }
    name_option(key);
    apply(key, text);
    free(text);
}

static void expand_sweep(void)
{
    for (int i = 0; i < sweep.count; i++)
        for (long long bytes = sweep.smallest; bytes <= sweep.largest; bytes *= 2)
            if (bytes >= sweep.partitions[i])
                add_shape((struct shape){sweep.partitions[i], (int)(bytes / sweep.partitions[i])});
    if (options.shape_count == 0)
        reject("--message-size has no size that gives each of the partitions a byte");
}

static void check_kernel_trigger(void)
{
    if (options.memory < MEMORY_PINNED)
        reject("--trigger kernel needs --memory pinned or device");
    if (options.threads > 1 || options.order != ORDER_FORWARD)
        reject("--threads and --order do not apply to --trigger kernel");
    for (int i = 0; i < options.pattern_count; i++)
        if (options.patterns[i]->times_calls)
            reject("%s times calls on the CPU, so it cannot take --trigger kernel",
                   options.patterns[i]->name);
}

static void check_combinations(void)
{
    if (options.trigger == TRIGGER_KERNEL)
        check_kernel_trigger();
    for (int i = 0; i < options.pattern_count; i++) {
        bool any = false;
        for (enum method method = 0; method < METHODS; method++)
            any |= options.methods[method] && pattern_takes(options.patterns[i], method);
        if (!any)
            reject("%s needs a partitioned method", options.patterns[i]->name);
    }
}

void options_parse(int argc, char **argv)
{
    opterr = 0;
    for (int key; (key = getopt_long(argc, argv, SHORT_OPTIONS, LONG_OPTIONS, NULL)) != -1;) {
        if (key == 1)
            add_pattern(optarg);
        else if (key == '?' && optopt && argv[optind - 1][1] != '-')
            reject("unknown option '-%c'; see --help", optopt);
        else if (key == '?')
            reject("unknown option '%s'; see --help", argv[optind - 1]);
        else if (key == ':')
            reject("%s needs a value", argv[optind - 1]);
        else if (key == 'h')
            options.help = true;
        else if (key == 'w')
            options.rewrite = true;
        else if (key == CSV)
            options.csv = optarg;
        else
            apply_with_unit(key, argc, argv);
    }
    while (optind < argc)
        add_pattern(argv[optind++]);

    if (options.pattern_count == 0)
        add_pattern("pingpong");
    if (options.shape_count == 0)
        expand_sweep();
    else if (sweep.named)
        reject("give either --cases, or --message-size and --partitions");
    check_combinations();
}

void options_print_help(void)
{
    fputs(USAGE, stdout);
    for (const struct pattern *const *pattern = all_patterns; *pattern; pattern++)
        printf("  %-10s%s\n", (*pattern)->name, (*pattern)->figure);
}
