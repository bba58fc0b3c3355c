/* Runs a fuzz target on the files named, without libFuzzer, and prints how many it ran. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    fuzz_is_replay = true;
    for (int index = 1; index < argc; index++) {
        FILE *file = fopen(argv[index], "r");
        require(file && fseek(file, 0, SEEK_END) == 0);
        size_t size = ftell(file);
        uint8_t *data = malloc(size ? size : 1);

        fprintf(stderr, "%s\n", argv[index]);
        rewind(file);
        require(data && fread(data, 1, size, file) == size);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
        fclose(file);
    }
    printf("%d\n", argc - 1);
    return 0;
}
