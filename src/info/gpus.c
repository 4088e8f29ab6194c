/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the CUDA and GPU groups of partix-info, and checks PARTIX_DEVICES. */
#include "info/gpus.h"

#include "base/util.h"
#include "gpu.h"
#include "info/output.h"
#include "list.h"

#include <inttypes.h>
#include <stdio.h>

#include <partix/config.h>

#if PARTIX_CUDA_SUPPORT
#include <cuda.h>
#else
#define CUDA_VERSION 0
#endif

static void show_version(const char *key, int version)
{
    if (version)
        output_format(key, "%d.%d", version / 1000, version % 1000 / 10);
    else
        output_text(key, "none");
}

static void show_gpu(int ordinal)
{
    char number[16];
    (void)snprintf(number, sizeof number, "%d", ordinal);
    output_item(number);
    struct gpu_info info;
    int error = gpu_calls.describe(ordinal, &info);
    if (!error) {
        output_text("name", info.name);
        output_format("capability", "%d.%d", info.major, info.minor);
        output_format("memory", "%" PRIu64 " MiB", info.bytes / MIB);
    }
    const char *unusable = error ? gpu_calls.explain(error) : info.unusable;
    output_text("usable", unusable ? "no" : "yes");
    if (unusable)
        output_text("reason", unusable);
}

void gpus_show(void)
{
    struct gpu_survey survey = gpu_calls.survey();
    output_group("cuda", "CUDA");
    show_version("built", CUDA_VERSION);
    output_text("arch", gpu_built_for);
    show_version("found", survey.driver_version);

    output_group("gpu", "GPUs");
    output_format("count", "%d", survey.count);
    if (survey.count == 0)
        output_text("reason", survey.why_none);
    for (int ordinal = 0; ordinal < survey.count; ordinal++)
        show_gpu(ordinal);
}

bool gpus_check_list(const char *list, char *cause, size_t size)
{
    struct gpu_survey survey = gpu_calls.survey();
    if (survey.count == 0) {
        (void)snprintf(cause, size, "PARTIX_DEVICES is set, but there is no GPU: %s",
                       survey.why_none);
        return false;
    }
    int ordinal;
    return gpu_pick_listed(list, survey.count, 0, &ordinal, cause, size);
}
