/* SPDX-License-Identifier: BSD-3-Clause */
/* partix-info: shows what partix was built with, and the libraries, GPUs and settings that a job
 * started in this environment would use. */
#include "base/mpi_library.h"
#include "base/settings.h"
#include "base/spelling.h"
#include "info/gpus.h"
#include "info/output.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#include <partix/config.h>

enum { EXIT_USAGE = 2, ERROR_SIZE = 256 };

static const char usage[] =
    "usage: partix-info [--parsable]\n"
    "\n"
    "Shows the MPI, UCX and CUDA that partix was built with and finds now, the GPUs,\n"
    "and every setting. It needs no launcher.\n"
    "\n"
    "  -p, --parsable  Print key=value lines. In a value, a backslash is doubled, and\n"
    "                  a byte that is not printable ASCII is written as \\xHH.\n"
    "  -V, --version   Print the version alone.\n"
    "  -h, --help      Print this text.\n"
    "\n"
    "The exit status is 1 if it shows an error, and 2 for a bad option.\n";

static bool show_mpi(void)
{
    output_group("mpi", "MPI");
    output_text("built", mpi_library_built_for);
    output_text("found", mpi_library_in_use()->name);
    output_text("path", mpi_library_in_use()->path);
    char cause[MPI_LIBRARY_CAUSE_SIZE];
    bool fits = mpi_library_is_compatible(cause, sizeof cause);
    if (!fits)
        output_text("error", cause);
    return fits;
}

static void show_ucx(void)
{
    output_group("ucx", "UCX");
    output_format("built", "%d.%d", UCP_API_MAJOR, UCP_API_MINOR);
    output_text("found", ucp_get_version_string());
    Dl_info place;
    if (dladdr((void *)ucp_get_version_string, &place))
        output_text("path", place.dli_fname);
}

static bool show_setting(const struct setting *setting)
{
    const char *text = getenv(setting->name);
    output_item(setting->name);
    output_text("value", text ? text : setting->fallback);
    output_text("source", text ? "environment" : "default");
    char cause[ERROR_SIZE];
    bool valid = settings_parse(setting->name, text ? text : "", &settings, cause, sizeof cause);
    if (valid && strcmp(setting->name, "PARTIX_DEVICES") == 0 && settings.devices)
        valid = gpus_check_list(settings.devices, cause, sizeof cause);
    if (!valid)
        output_text("error", cause);
    output_text("default", setting->fallback);
    output_text("takes", setting->values);
    output_text("help", setting->help);
    return valid;
}

static bool show_settings(void)
{
    output_group("setting", "Settings");
    bool valid = true;
    for (const struct setting *setting = setting_table; setting->name; setting++)
        valid &= show_setting(setting);
    return valid;
}

static void show_misspellings(void)
{
    struct misspelling found;
    char **cursor = environ, key[16];
    for (int count = 0; spelling_next(&cursor, &found); count++) {
        if (count == 0)
            output_group("warning", "Warnings");
        (void)snprintf(key, sizeof key, "%d", count);
        output_format(key, SPELLING_FORMAT, found.name, found.nearest);
    }
}

static int finish(bool fine)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("partix-info: cannot write");
        return EXIT_FAILURE;
    }
    return fine ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int refuse_arguments(void)
{
    (void)fputs("See partix-info --help.\n", stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"parsable", no_argument, NULL, 'p'},
                                            {"parseable", no_argument, NULL, 'p'},
                                            {"version", no_argument, NULL, 'V'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "pVh", options, NULL)) != -1;) {
        if (option == '?')
            return refuse_arguments();
        if (option != 'p')
            return finish(fputs(option == 'h' ? usage : "partix " PARTIX_VERSION "\n", stdout) >=
                          0);
        output_choose(true);
    }
    if (optind < argc) {
        (void)fputs("partix-info: it takes options only\n", stderr);
        return refuse_arguments();
    }

    output_group("partix", "partix");
    output_text("version", PARTIX_VERSION);
    bool fine = show_mpi();
    show_ucx();
    gpus_show();
    fine &= show_settings();
    show_misspellings();
    return finish(fine);
}
