#include "base/parallel.h"

#include "base/common.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    MOST_DEFAULT_WORKERS = 8,
    RESULTS_PER_WORKER = 2,
    STACK_BYTES = 8 << 20, /* Some systems give a thread far less than they give main(). */
};

struct slot {
    bool is_done;
    void *result;
};

struct pool {
    const struct tasks *tasks;
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    size_t started, collected;
    size_t slot_count;
    struct slot slots[RESULTS_PER_WORKER * MAX_WORKERS]; /* A ring, by index. */
};

static void collect_finished(struct pool *pool)
{
    for (struct slot *slot; (slot = &pool->slots[pool->collected % pool->slot_count])->is_done;) {
        slot->is_done = false;
        pool->tasks->collect(pool->tasks->context, pool->collected++, slot->result);
    }
    pthread_cond_broadcast(&pool->has_room);
}

static void *run_worker(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->started < pool->tasks->count) {
        if (pool->started - pool->collected == pool->slot_count) {
            pthread_cond_wait(&pool->has_room, &pool->lock);
            continue;
        }

        size_t index = pool->started++;
        pthread_mutex_unlock(&pool->lock);
        void *result = pool->tasks->work(pool->tasks->context, index);
        pthread_mutex_lock(&pool->lock);

        pool->slots[index % pool->slot_count] = (struct slot){true, result};
        collect_finished(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/** Returns how many started. */
static size_t start_threads(struct pool *pool, pthread_t *threads, size_t wanted)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    size_t count = 0;
    while (count < wanted && pthread_create(&threads[count], &attributes, run_worker, pool) == 0)
        count++;
    pthread_attr_destroy(&attributes);
    return count;
}

void run_tasks(const struct tasks *tasks)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    size_t wanted =
        tasks->workers ? tasks->workers : (size_t)MAX(MIN(cores, MOST_DEFAULT_WORKERS), 1);
    size_t workers = MAX(MIN(wanted, tasks->count), (size_t)1);
    struct pool pool = {.tasks = tasks,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_room = PTHREAD_COND_INITIALIZER,
                        .slot_count = RESULTS_PER_WORKER * workers};

    pthread_t threads[MAX_WORKERS];
    size_t thread_count = start_threads(&pool, threads, workers - 1);
    run_worker(&pool);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);

    pthread_cond_destroy(&pool.has_room);
    pthread_mutex_destroy(&pool.lock);
}

struct fallible_tasks {
    void *context;
    struct error *(*work)(void *context, size_t index);
    struct error *failure;
};

static void *work_on_fallible(void *context, size_t index)
{
    const struct fallible_tasks *tasks = context;
    return tasks->work(tasks->context, index);
}

static void keep_first_failure(void *context, size_t index, void *failure)
{
    (void)index;
    struct fallible_tasks *tasks = context;
    if (tasks->failure)
        error_destroy(failure);
    else
        tasks->failure = failure;
}

struct error *run_fallible_tasks(size_t count, size_t workers, void *context,
                                 struct error *(*work)(void *context, size_t index))
{
    struct fallible_tasks tasks = {context, work, NULL};
    run_tasks(&(struct tasks){count, workers, &tasks, work_on_fallible, keep_first_failure});
    return tasks.failure;
}
