/* Recognising a launcher by the variables that it sets. */
#include "launch/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/sizes.h"

typedef struct {
    const char *rank, *tasks; /* the variables; `tasks` may be unset, or have no name */
    bool counts_all;          /* `tasks` is certainly the whole job's, so 1 means alone */
    bool in_slurm_shells;     /* srun may set them, and a shell that it starts hands them on */
} launcher;

/* A launcher that runs inside another sees the variables of both, so the innermost come first. */
// clang-format off
static const launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true,  false},
    {"PMI_ID",               "MPI_LOCALNRANKS",      false, false}, /* MPICH's mpirun -pmi-port */
    {"PMI_RANK",             "PMI_SIZE",             true,  true},
    {"MPI_LOCALRANKID",      "MPI_LOCALNRANKS",      false, false}, /* MPICH and Intel MPI */
    {"PALS_RANKID",          "PALS_LOCAL_SIZE",      false, true},  /* Cray */
    {"PMIX_RANK",            "SLURM_STEP_NUM_TASKS", false, true},
    {"ALPS_APP_PE",          "",                     false, false}, /* older Cray */
    {"MPIRUN_RANK",          "MPIRUN_NPROCS",        false, false}, /* MVAPICH */
    {"FLUX_TASK_RANK",       "FLUX_JOB_SIZE",        false, false}};
// clang-format on

static size_t count_in(const char *variable)
{
    double value = number_from_environment(variable, 0);
    return value > 0 && value < 1e9 ? (size_t)value : 0;
}

static launch read_launch(const launcher *l)
{
    launch found = {.rank = count_in(l->rank), .tasks = count_in(l->tasks)};
    found.needs_mpi = !l->counts_all || found.tasks != 1;
    snprintf(found.evidence, sizeof found.evidence, "%.64s=%zu",
             found.tasks > 1 ? l->tasks : l->rank, found.tasks > 1 ? found.tasks : found.rank);
    return found;
}

/* Whether the user typed this command in a shell from srun --pty or salloc. Such a shell hands
 * SLURM_PTY_PORT on to a further srun, whose tasks are told from it by having no terminal. */
static bool is_in_slurm_shell(void)
{
    size_t task = count_in("SLURM_TASK_PID");
    if (!getenv("SLURM_PTY_PORT") || count_in("SLURM_PROCID") > 0 || task == (size_t)getpid())
        return false;
    if (task == 0)
        return !getenv("PMIX_RANK") && !getenv("PMI_RANK");
    char link[64], input[16] = "";
    snprintf(link, sizeof link, "/proc/%zu/fd/0", task);
    return readlink(link, input, sizeof input - 1) > 0 &&
           strncmp(input, "/dev/pts/", strlen("/dev/pts/")) == 0;
}

/* Other launchers name their variables alike: X_RANK, with X_SIZE or X_WORLD_SIZE. */
static launch find_unknown_launch(void)
{
    static const char *const endings[] = {"SIZE", "WORLD_SIZE"};
    for (char **entry = environ; *entry; entry++) {
        int stem = (int)strcspn(*entry, "=") - (int)strlen("RANK");
        if (stem < 0 || strncmp(*entry + stem, "RANK=", strlen("RANK=")) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            char rank[128], tasks[128];
            snprintf(rank, sizeof rank, "%.*sRANK", stem, *entry);
            snprintf(tasks, sizeof tasks, "%.*s%s", stem, *entry, endings[i]);
            launch found = read_launch(&(launcher){.rank = rank, .tasks = tasks});
            if (found.tasks > 1 && found.rank < found.tasks)
                return found;
        }
    }
    return (launch){0};
}

launch launcher_recognise(void)
{
    /* Slurm's shell has a task's variables, but no other task will join a command typed in it. */
    bool is_typed = is_in_slurm_shell();
    for (const launcher *l = launchers; l < launchers + COUNT_OF(launchers); l++)
        if (getenv(l->rank) && !(is_typed && l->in_slurm_shells))
            return read_launch(l);
    if (is_typed)
        return (launch){0};
    launch step = read_launch(&(launcher){.rank = "SLURM_PROCID", .tasks = "SLURM_STEP_NUM_TASKS"});
    step.needs_mpi = false; /* srun has given it no way to connect, and it might abort */
    return step.tasks > 1 ? step : find_unknown_launch();
}
