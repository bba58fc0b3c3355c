#include "tools/views/describe.h"
#include "tools/views/threads.h"

static void write_pools(struct json *json, const char *key, const void *subject)
{
    const struct process *process = subject;
    table_write(json, key, TABLE_OF(&pool_columns, &process->pools));
}

static void write_runtimes(struct json *json, const char *key, const void *subject)
{
    const struct process *process = subject;
    json_array_begin(json, key);
    list_each (runtime, &process->runtimes)
        json_string(json, NULL, runtime->library->name);
    json_array_end(json);
}

static void write_variables(struct json *json, const char *key, const void *subject)
{
    const struct process *process = subject;
    json_object_begin(json, key);
    list_each (variable, &process->variables)
        if (variable->value)
            json_string(json, variable->name, variable->value);
    json_object_end(json);
}

static void write_processes(struct json *json, const char *key, const void *subject)
{
    const struct model *model = subject;
    json_array_begin(json, key);
    list_each (host, &model->hosts)
        list_each (process, &(*host)->processes)
            columns_write(json, NULL, &process_columns, *process);
    json_array_end(json);
}

void threads_write(struct json *json, const char *key, const void *subject)
{
    const struct model *model = subject;
    json_array_begin(json, key);
    list_each (host, &model->hosts)
        list_each (thread, &(*host)->threads)
            columns_write(json, NULL, &thread_columns, *thread);
    json_array_end(json);
}

#define COLUMNS_NAME threads_columns
#define COLUMNS_TITLE "The result"
#define COLUMNS_FILE "tools/views/columns/threads.def"
#define COLUMNS_ROW const struct model *model
#include "tools/views/columns_define.h"

#define COLUMNS_NAME process_columns
#define COLUMNS_TITLE "A process"
#define COLUMNS_FILE "tools/views/columns/process.def"
#define COLUMNS_ROW const struct process *process
#include "tools/views/columns_define.h"

#define COLUMNS_NAME pool_columns
#define COLUMNS_TITLE "A pool"
#define COLUMNS_FILE "tools/views/columns/pool.def"
#define COLUMNS_ROW const struct pool *pool
#include "tools/views/columns_define.h"

#define COLUMNS_NAME thread_columns
#define COLUMNS_TITLE "A thread"
#define COLUMNS_FILE "tools/views/columns/thread.def"
#define COLUMNS_ROW const struct thread *thread
#include "tools/views/columns_define.h"
