/* Arrays that are laid out like a network's parameters: making, filling and storing them. */
#pragma once

#include "model/net/network.h"
#include "store/archive.h"

/* Zeros, in pages that no thread has touched yet if they are many. */
status parameters_allocate(const network *n, pool *memory, float **array);

/* Weights and biases start uniform in +-1/sqrt(inputs), gains at 1, and embeddings at 0. */
void parameters_initialise(const network *n, float *parameters, uint64_t seed);

/* Such as "0/weight". */
typedef struct {
    char text[48];
} tensor_name;
tensor_name tensor_describe(const tensor *t);

/* Writes or reads an array, with each tensor under its name in `group`. */
status parameters_exchange(const network *n, archive *a, const char *group, float *array);
