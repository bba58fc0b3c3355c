#include "shim/common/base/exports.h"

#include <fcntl.h>
#include <string.h>

#include "shim/common/base/hash.h"
#include "shim/common/base/sys.h"
#include "shim/common/base/text.h"

#define CHAIN_MAX 64
#define IMPORTS_MAX 8192
#define SYMBOL_SIZE 64

static bool read_at(const struct exports *file, uint64_t offset, void *bytes, size_t size)
{
    return sys_call(SYS_pread64, file->descriptor, bytes, size, offset) == (long)size;
}

static bool read_section(const struct exports *file, const Elf64_Ehdr *header, uint32_t index,
                         Elf64_Shdr *section)
{
    return index < header->e_shnum &&
           read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

bool exports_open(struct exports *file, int descriptor)
{
    *file = (struct exports){.descriptor = descriptor};
    Elf64_Ehdr header = {0};
    Elf64_Shdr hashes = {0};
    Elf64_Shdr symbols = {0};
    Elf64_Shdr names = {0};
    uint32_t counts[3] = {0};
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (uint32_t index = 1; hashes.sh_type != SHT_GNU_HASH; index++)
        if (!read_section(file, &header, index, &hashes))
            return false;
    if (!read_section(file, &header, hashes.sh_link, &symbols) ||
        !read_section(file, &header, symbols.sh_link, &names) ||
        !read_at(file, hashes.sh_offset, counts, sizeof counts))
        return false;
    file->bucket_count = counts[0];
    file->first_hashed = counts[1];
    file->buckets = hashes.sh_offset + 16 + counts[2] * 8ULL;
    file->symbols = symbols.sh_offset;
    file->names = names.sh_offset;
    return file->bucket_count != 0;
}

static bool name_is(const struct exports *file, uint64_t offset, const char *name)
{
    char found[SYMBOL_SIZE] = "";
    return strlen(name) < sizeof found && read_at(file, offset, found, strlen(name) + 1) &&
           memcmp(found, name, strlen(name) + 1) == 0;
}

static bool symbol_is(const struct exports *file, uint32_t index, const char *name,
                      Elf64_Sym *symbol)
{
    return read_at(file, file->symbols + index * sizeof *symbol, symbol, sizeof *symbol) &&
           name_is(file, file->names + symbol->st_name, name);
}

bool exports_find(const struct exports *file, const char *name, Elf64_Sym *symbol)
{
    uint32_t hash = symbol_hash(name);
    uint32_t first = 0;
    if (!file->bucket_count ||
        !read_at(file, file->buckets + hash % file->bucket_count * 4ULL, &first, 4) || !first)
        return false;
    uint32_t link = 0;
    for (uint32_t index = first; !(link & 1) && index - first < CHAIN_MAX; index++) {
        uint64_t position = (uint64_t)file->bucket_count + index - file->first_hashed;
        if (!read_at(file, file->buckets + position * 4, &link, 4))
            return false;
        if ((link | 1) == (hash | 1) && symbol_is(file, index, name, symbol) &&
            symbol->st_shndx != SHN_UNDEF)
            return true;
    }
    return false;
}

/* Imports come before the symbols that the hash table holds. */
bool exports_has_import(const struct exports *file, const char *names)
{
    for (uint32_t index = 1; index < file->first_hashed && index < IMPORTS_MAX; index++) {
        Elf64_Sym symbol = {0};
        char found[SYMBOL_SIZE] = "";
        if (!read_at(file, file->symbols + index * sizeof symbol, &symbol, sizeof symbol))
            return false;
        read_at(file, file->names + symbol.st_name, found, sizeof found - 1);
        for (struct span rest = span_of(names); rest.length;)
            if (span_equals(span_take(&rest, ' '), found))
                return true;
    }
    return false;
}

bool file_has_import(const char *path, const char *names)
{
    int descriptor = sys_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (descriptor < 0)
        return false;
    struct exports file;
    bool has = exports_open(&file, descriptor) && exports_has_import(&file, names);
    sys_close(descriptor);
    return has;
}

bool elf_has_section(int descriptor, const char *name)
{
    struct exports file = {.descriptor = descriptor};
    Elf64_Ehdr header = {0};
    Elf64_Shdr names = {0};
    char text[1024];
    if (!read_at(&file, 0, &header, sizeof header) ||
        !read_section(&file, &header, header.e_shstrndx, &names))
        return false;
    size_t size = names.sh_size < sizeof text ? names.sh_size : sizeof text;
    return read_at(&file, names.sh_offset, text, size) &&
           memmem(text, size, name, strlen(name) + 1);
}

uint64_t exports_bias(const struct exports *file, uint64_t address, uint64_t offset)
{
    Elf64_Ehdr header = {0};
    Elf64_Phdr segment = {0};
    read_at(file, 0, &header, sizeof header);
    for (size_t index = 0; index < header.e_phnum; index++)
        if (read_at(file, header.e_phoff + index * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            offset < segment.p_offset + segment.p_filesz)
            break;
    return address - offset + segment.p_offset - segment.p_vaddr;
}
