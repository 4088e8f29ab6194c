/* SPDX-License-Identifier: BSD-3-Clause */
#include "typed_array.h"

#include "support/test.h"

#include <stdlib.h>
#include <string.h>

struct typed_array array_create(MPI_Datatype type, int count)
{
    struct typed_array array = {.type = type, .count = count};
    MPI_Count size, bound, extent, low, true_extent;
    CHECK_OK(MPI_Type_size_x(type, &size));
    CHECK_OK(MPI_Type_get_extent_x(type, &bound, &extent));
    CHECK_OK(MPI_Type_get_true_extent_x(type, &low, &true_extent));
    MPI_Count last = (count - 1) * extent;
    array.size = (size_t)(size * count);
    array.span = array.size ? (size_t)(true_extent + llabs(last)) : 0;
    array.memory = test_alloc(array.span);
    array.base = (char *)array.memory - (array.size ? low + (last < 0 ? last : 0) : 0);
    return array;
}

void array_free(struct typed_array *array)
{
    test_free(array->memory);
}

unsigned char *array_pack(const struct typed_array *array)
{
    unsigned char *message = test_alloc_kind(array->size, TEST_MALLOC);
    int position = 0;
    if (array->size)
        CHECK_OK(MPI_Pack(array->base, array->count, array->type, message, (int)array->size,
                          &position, MPI_COMM_SELF));
    CHECK_EQ(position, array->size);
    return message;
}

void array_check(const struct typed_array *array, const unsigned char *message)
{
    struct typed_array expected = array_create(array->type, array->count);
    int position = 0;
    if (array->size)
        CHECK_OK(MPI_Unpack(message, (int)array->size, &position, expected.base, array->count,
                            array->type, MPI_COMM_SELF));
    if (memcmp(array->memory, expected.memory, array->span) != 0) {
        size_t i = 0;
        while (array->memory[i] == expected.memory[i])
            i++;
        FAIL("byte %zu of %zu is %#x, not %#x", i, array->span, array->memory[i],
             expected.memory[i]);
    }
    array_free(&expected);
}
