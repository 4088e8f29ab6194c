/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/contents.h"

#include <stdbool.h>
#include <stdlib.h>

/* What MPI_Type_get_envelope reports, and the argument lists from MPI_Type_get_contents. */
struct envelope {
    int combiner;
    MPI_Count int_count, address_count, large_count, type_count;
    int *ints;
    MPI_Aint *addresses;
    MPI_Count *larges;
};

#if MPI_VERSION >= 4
/* The older calls refuse a type that a large-count constructor made. */
static int get_envelope(MPI_Datatype type, struct envelope *envelope)
{
    return PMPI_Type_get_envelope_c(type, &envelope->int_count, &envelope->address_count,
                                    &envelope->large_count, &envelope->type_count,
                                    &envelope->combiner);
}

static int get_arguments(MPI_Datatype type, struct envelope *envelope, MPI_Datatype *types)
{
    return PMPI_Type_get_contents_c(type, envelope->int_count, envelope->address_count,
                                    envelope->large_count, envelope->type_count, envelope->ints,
                                    envelope->addresses, envelope->larges, types);
}
#else
static int get_envelope(MPI_Datatype type, struct envelope *envelope)
{
    int ints = 0, addresses = 0, types = 0;
    int code = PMPI_Type_get_envelope(type, &ints, &addresses, &types, &envelope->combiner);
    envelope->int_count = ints;
    envelope->address_count = addresses;
    envelope->large_count = 0;
    envelope->type_count = types;
    return code;
}

static int get_arguments(MPI_Datatype type, struct envelope *envelope, MPI_Datatype *types)
{
    return PMPI_Type_get_contents(type, (int)envelope->int_count, (int)envelope->address_count,
                                  (int)envelope->type_count, envelope->ints, envelope->addresses,
                                  types);
}
#endif

static bool is_basic(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

static bool is_predefined(int combiner)
{
#ifdef CONTENTS_HAVE_VALUE_INDEX
    if (combiner == MPI_COMBINER_VALUE_INDEX)
        return true;
#endif
    return is_basic(combiner);
}

/* How many int arguments come before the large counts in a constructor's signature. */
static MPI_Count leading_ints(int combiner)
{
    if (combiner == MPI_COMBINER_SUBARRAY)
        return 1;
    return combiner == MPI_COMBINER_DARRAY ? 3 : 0;
}

static void merge_numbers(const struct envelope *envelope, int64_t *numbers)
{
    MPI_Count leading = leading_ints(envelope->combiner);
    for (MPI_Count i = 0; i < envelope->int_count; i++)
        numbers[i < leading ? i : i + envelope->large_count] = envelope->ints[i];
    for (MPI_Count i = 0; i < envelope->large_count; i++)
        numbers[leading + i] = envelope->larges[i];
    for (MPI_Count i = 0; i < envelope->address_count; i++)
        numbers[envelope->int_count + envelope->large_count + i] = envelope->addresses[i];
}

/* Allocates one element extra, so that NULL always means failure. */
static void *new_list(MPI_Count count, size_t size)
{
    return calloc((size_t)count + 1, size);
}

int contents_get(MPI_Datatype type, struct contents *contents)
{
    struct envelope envelope;
    if (get_envelope(type, &envelope) != MPI_SUCCESS)
        return MPI_ERR_TYPE;
    *contents = (struct contents){.combiner = MPI_COMBINER_NAMED};
    if (is_basic(envelope.combiner))
        return MPI_SUCCESS;

    envelope.ints = new_list(envelope.int_count, sizeof(int));
    envelope.addresses = new_list(envelope.address_count, sizeof(MPI_Aint));
    envelope.larges = new_list(envelope.large_count, sizeof(MPI_Count));
    contents->types = new_list(envelope.type_count, sizeof(MPI_Datatype));
    contents->numbers = new_list(envelope.int_count + envelope.address_count + envelope.large_count,
                                 sizeof(int64_t));
    int code = MPI_ERR_NO_MEM;
    if (envelope.ints && envelope.addresses && envelope.larges && contents->types &&
        contents->numbers)
        code = get_arguments(type, &envelope, contents->types) ? MPI_ERR_TYPE : MPI_SUCCESS;

    if (code == MPI_SUCCESS) {
        contents->combiner = envelope.combiner;
        contents->type_count = envelope.type_count;
        merge_numbers(&envelope, contents->numbers);
    } else {
        free(contents->numbers);
        free(contents->types);
    }
    free(envelope.larges);
    free(envelope.addresses);
    free(envelope.ints);
    return code;
}

void contents_free(struct contents *contents)
{
    for (MPI_Count i = 0; i < contents->type_count; i++) {
        struct envelope envelope;
        if (get_envelope(contents->types[i], &envelope) == MPI_SUCCESS &&
            !is_predefined(envelope.combiner))
            PMPI_Type_free(&contents->types[i]);
    }
    free(contents->numbers);
    free(contents->types);
}
