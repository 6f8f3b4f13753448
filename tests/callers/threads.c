/* Eight threads predict from one model while they load others, and get what one thread gets. */
#include <pthread.h>

#include "caller.h"

enum { THREADS = 8 };

static problem shared;
static results expected, found[THREADS];
static const char *path;

static void *work(void *mine)
{
    size_t thread = (size_t)((results *)mine - found);
    ffnn_model *own = NULL;
    char absent[32];
    CHECK(ffnn_model_load(path, &own) == FFNN_OK);
    ffnn_model_free(own);
    problem_solve(&shared, 1 + thread * thread * thread, mine);
    CHECK(memcmp(mine, &expected, sizeof expected) == 0);
    snprintf(absent, sizeof absent, "absent-%zu", thread);
    CHECK(ffnn_model_load(absent, &own) == FFNN_BAD_INPUT && strstr(ffnn_last_error(), absent));
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    path = argv[1];
    problem_load(&shared, argv);
    problem_narrow(&shared);
    problem_solve(&shared, 1, &expected);
    pthread_t threads[THREADS];
    for (size_t t = 0; t < THREADS; t++)
        CHECK(pthread_create(&threads[t], NULL, work, &found[t]) == 0);
    for (size_t t = 0; t < THREADS; t++)
        CHECK(pthread_join(threads[t], NULL) == 0);
#ifdef _OPENMP
#pragma omp parallel for num_threads(THREADS)
    for (size_t t = 0; t < THREADS; t++)
        work(&found[t]);
#endif
    ffnn_model_free(shared.model);
    return 0;
}
