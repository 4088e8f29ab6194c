/* SPDX-License-Identifier: BSD-3-Clause */
/* Replaces driver.c in a build without CUDA. The other calls need a context, and none exists. */
#include "gpu.h"

const char gpu_built_for[] = "none";

static int of_pointer(const void *address, struct gpu **gpu)
{
    (void)address;
    *gpu = NULL;
    return 0;
}

static int current(bool initialise, struct gpu **gpu)
{
    (void)initialise;
    return of_pointer(NULL, gpu);
}

static struct gpu_survey survey(void)
{
    return (struct gpu_survey){.why_none = "partix was built without CUDA"};
}

const struct gpu_calls gpu_calls = {.survey = survey, .of_pointer = of_pointer, .current = current};
