/* SPDX-License-Identifier: BSD-3-Clause */
/* Lets ranks wait for each other where MPI cannot be trusted: past a death or a cut link. A note is
 * a file in the directory that $TEST_NOTES names. */
#ifndef PARTIX_TEST_NOTES_H
#define PARTIX_TEST_NOTES_H

#include <stdbool.h>

void note_leave(const char *subject);
bool note_exists(const char *subject, int rank);
void note_await(const char *subject, int rank);

#endif
