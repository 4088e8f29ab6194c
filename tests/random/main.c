/* SPDX-License-Identifier: BSD-3-Clause */
/* Random programs, checked against a model of the rules. Episode i has the seed SEED + i, and that
 * seed alone, with the same ranks and options, makes the same choices again. */
#include "random/census.h"
#include "random/episode.h"
#include "support/test.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct options {
    unsigned long long seed;
    unsigned long long episodes;
    unsigned long long rounds; /* More episodes follow until there have been as many. */
    bool funneled;
    bool long_lived;
};

static char replay[128];

static void usage(void)
{
    fputs(
        "usage: random-model [--seed N] [--episodes N] [--rounds N] [--funneled] [--long-lived]\n",
        stderr);
    exit(2);
}

static unsigned long long parse_number(const char *text)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || strchr(text, '-'))
        usage();
    return number;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"seed", required_argument, NULL, 's'}, {"episodes", required_argument, NULL, 'e'},
        {"funneled", no_argument, NULL, 'f'},   {"rounds", required_argument, NULL, 'r'},
        {"long-lived", no_argument, NULL, 'l'}, {0}};
    struct options options = {.seed = 1, .episodes = 1};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option == 's')
            options.seed = parse_number(optarg);
        else if (option == 'e')
            options.episodes = parse_number(optarg);
        else if (option == 'r')
            options.rounds = parse_number(optarg);
        else if (option == 'l')
            options.long_lived = true;
        else if (option == 'f')
            options.funneled = true;
        else
            usage();
    if (optind < argc)
        usage();
    return options;
}

/* A crash or a hang names its seed too. The signal's default action then ends the process. */
static void report_signal(int number)
{
    static const char prefix[] = "FAILED by a crash or a hang: ";
    if (write(STDERR_FILENO, prefix, sizeof(prefix) - 1) < 0 ||
        write(STDERR_FILENO, replay, strlen(replay)) < 0)
        _Exit(EXIT_FAILURE);
    raise(number);
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    test_begin(&argc, &argv, options.funneled ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE);
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));

    static const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
    const struct sigaction action = {.sa_handler = report_signal, .sa_flags = SA_RESETHAND};
    for (int i = 0; i < TEST_COUNT(signals); i++)
        CHECK_EQ(sigaction(signals[i], &action, NULL), 0);

    unsigned long long episodes = 0, rounds = 0;
    for (; episodes < options.episodes || rounds < options.rounds; episodes++) {
        int length = snprintf(replay, sizeof(replay), "replay with --seed %llu%s%s\n",
                              options.seed + episodes, options.funneled ? " --funneled" : "",
                              options.long_lived ? " --long-lived" : "");
        test_context("%.*s", length - 1, replay);
        rounds += episode_run(options.seed + episodes, options.long_lived);
    }
    CHECK_EQ(census_print(), rounds);
    if (test_rank == 0)
        printf("%llu episodes from seed %llu passed\n", episodes, options.seed);
    return test_end();
}
