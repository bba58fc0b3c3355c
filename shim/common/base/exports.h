/* Looking up the symbols that an ELF file exports, in a few reads and with no allocation. */
#ifndef AFFSHIM_COMMON_BASE_EXPORTS_H
#define AFFSHIM_COMMON_BASE_EXPORTS_H

#include <elf.h>
#include <stdbool.h>

/* The file offsets of its GNU hash table, symbols and their names. A zeroed one exports nothing. */
struct exports {
    int descriptor;
    uint32_t bucket_count;
    uint32_t first_hashed;
    uint64_t buckets;
    uint64_t symbols;
    uint64_t names;
};

/* The descriptor stays the caller's. False where the file has no such table. */
bool exports_open(struct exports *file, int descriptor);
bool exports_find(const struct exports *file, const char *name, Elf64_Sym *symbol);
/* Whether it imports one of `names`, which spaces separate. Each import costs two reads. */
bool exports_has_import(const struct exports *file, const char *names);
/* The same for a path; false where it cannot be read. */
bool file_has_import(const char *path, const char *names);
bool elf_has_section(int descriptor, const char *name);
/* What to add to a symbol's value, in a process that maps the code at `offset` to `address`. */
uint64_t exports_bias(const struct exports *file, uint64_t address, uint64_t offset);

#endif
