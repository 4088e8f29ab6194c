/* SPDX-License-Identifier: BSD-3-Clause */
#include "reference.h"

/* Uses all 64 bits, so sums wrap around. */
static scan_value value_at(unsigned seed, int row, size_t column)
{
    scan_value value = ((scan_value)seed << 56) + ((scan_value)row << 32) + column + 1;
    value *= 0x9e3779b97f4a7c15U;
    return value ^ (value >> 29);
}

void reference_fill(struct share share, unsigned seed, scan_value *input)
{
    for (int row = 0; row < share.rows; row++)
        for (size_t column = share.start; column < share.start + share.length; column++)
            *input++ = value_at(seed, row, column);
}

long long reference_count_errors(struct share share, unsigned seed, const scan_value *output)
{
    long long errors = 0;
    for (int row = 0; row < share.rows; row++) {
        scan_value sum = 0;
        for (size_t column = 0; column < share.start + share.length; column++) {
            sum += value_at(seed, row, column);
            if (column >= share.start)
                errors += *output++ != sum;
        }
    }
    return errors;
}
