/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults/caller.h"

#include <link.h>
#include <stdint.h>
#include <string.h>

/* Of libpartix and libpartix-mpi. They are found ahead, since malloc cannot call the loader. */
static struct {
    uintptr_t begin, size;
} texts[2];
static int text_count;

static int note_text(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = strrchr(object->dlpi_name, '/');
    if (!name || strncmp(name, "/libpartix", strlen("/libpartix")) != 0)
        return 0;
    for (int i = 0; i < object->dlpi_phnum && text_count < 2; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            texts[text_count].begin = object->dlpi_addr + segment->p_vaddr;
            texts[text_count++].size = segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void find_texts(void)
{
    dl_iterate_phdr(note_text, NULL);
}

bool is_partix_code(const void *address)
{
    for (int i = 0; i < text_count; i++)
        if ((uintptr_t)address - texts[i].begin < texts[i].size)
            return true;
    return false;
}
