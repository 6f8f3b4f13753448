/* What the environment says about how this process was started. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t rank;
    size_t tasks;      /* there are at least this many; 0 if the launcher does not say */
    bool needs_mpi;    /* there may be other tasks, and MPI may be able to reach them */
    char evidence[96]; /* the variable that shows the other tasks, as NAME=VALUE */
} launch;

/* All zero for a process that no launcher started. */
launch launcher_recognise(void);
