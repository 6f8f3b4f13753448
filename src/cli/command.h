/* What the programs share: reading the command line, --help, --version and the one error. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/option.h"

typedef struct {
    const char *name, *usage, *examples;
    const char *about; /* a line for each paragraph */
    const option_group *groups;
    FILE *notes; /* takes the bare text of its notes, a line each; NULL to print them */
} command;

typedef struct {
    names operands; /* what is not an option */
    names further;  /* the words that follow the value of an option that takes many */
    names takers;   /* that option, for each of those */
    names given;    /* the options that were typed */
} arguments;

/* Prints the answer and returns true if --help or --version is among the arguments. */
bool command_answer_question(const command *c, int argc, char **argv);

/* Fills `values`, the struct that the command's groups describe. */
status command_parse(const command *c, int argc, char **argv, void *values, arguments *a);
void arguments_free(arguments *a);

/* Prints a failure's message, and returns the exit code. */
int command_finish(const command *c, status s);

/* The whole `main` of a program that uses no MPI. `values` starts with its defaults. */
int command_main(const command *c, int argc, char **argv, void *values,
                 status (*run)(void *values, const arguments *a));
