/* What Muon's update of a layer costs, for those who divide a step. */
#pragma once

#include "model/net/network.h"

enum { MUON_ITERATIONS = 5, MUON_BARRIERS = 2 + 2 * MUON_ITERATIONS };

/* Its multiply-adds. */
double muon_products(const layer *l);

/* Whether all threads share it, with MUON_BARRIERS barriers. If not, thread `layer % threads` makes
 * it alone. */
bool muon_is_shared(const layer *l);

#define MUON_EVERY_RANK SIZE_MAX

/* The rank that makes each hidden layer's update and passes it on, or MUON_EVERY_RANK for all. */
void muon_deal(const network *n, size_t ranks, size_t makers[MOST_LAYERS]);
