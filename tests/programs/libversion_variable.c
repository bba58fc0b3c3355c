/* A variable with the name of LLVM OpenMP's symbol version. */
const char *VERSION = "1.2";

const char *version_variable(void)
{
    return VERSION;
}
