/* What the user asked for: the command line, then --config, and what a bare command means. */
#pragma once

#include "run/events.h"

typedef struct {
    /* Set by the caller, from the command line. */
    settings settings;
    const names *typed, *operands;
    const names *further, *takers; /* the words after a held-out file, and the option of each */

    bool is_example, data_was_given;
} request;

/* Collective. Completes the typed settings, and makes their paths absolute. */
status request_read(request *r, communicator *ranks, const observer *told);

/* The paths in an option that names files. Valid while the option is. */
names request_paths(const option *o, void *field);
