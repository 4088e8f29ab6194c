/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static struct link_map *object_at(const void *address)
{
    Dl_info place;
    void *object;
    return dladdr1(address, &place, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

bool loader_same_object(const void *one, const void *other)
{
    return object_at(one) == object_at(other);
}

static const void *table_of(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the load address, except where the dynamic section is read-only. */
        ElfW(Addr) address = entry->d_un.d_ptr;
        if (entry->d_tag == tag) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            return (const void *)(address < object->l_addr ? address + object->l_addr : address);
    }
    return NULL;
}

/* Undefined symbols come first in the symbol table, ahead of those that the GNU hash table covers.
 * The second word of that table is their count. In the older DT_HASH it counts all symbols. */
bool loader_imports(const void *object, const char *symbol)
{
    const struct link_map *map = object_at(object);
    if (!map)
        return false;
    const Elf32_Word *hash = table_of(map, DT_GNU_HASH);
    hash = hash ? hash : table_of(map, DT_HASH);
    const ElfW(Sym) *symbols = table_of(map, DT_SYMTAB);
    const char *names = table_of(map, DT_STRTAB);
    for (Elf32_Word i = 0; i < hash[1]; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF && strcmp(names + symbols[i].st_name, symbol) == 0)
            return true;
    }
    return false;
}

void loader_pin(const void *object)
{
    const struct link_map *map = object_at(object);
    if (map && *map->l_name)
        dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
