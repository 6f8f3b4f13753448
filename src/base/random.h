/* Counter-based random numbers: each is a function of a key and a position, with no state, so it
 * is the same on whichever rank or thread computes it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/sizes.h"

/* Keeps the uses of one seed apart. */
typedef enum {
    RANDOM_WEIGHTS = 1,
    RANDOM_ORDER,
    RANDOM_DROPOUT,
    RANDOM_SPLIT,
    RANDOM_QUANTILES,
    RANDOM_EXAMPLE,
    RANDOM_PLOT,
    RANDOM_TRIALS,
    RANDOM_IMPORTANCE
} random_use;

/* The SplitMix64 generator seeded with `key`, at `position`. The result also serves as a key. */
static inline uint64_t random_at(uint64_t key, uint64_t position)
{
    uint64_t x = key + (position + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

static inline uint64_t random_key(uint64_t seed, random_use use)
{
    return random_at(random_at(seed, 0), use);
}

/* Uniform in [0, 1). */
static inline double random_unit(uint64_t key, uint64_t position)
{
    return (double)(random_at(key, position) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound). */
static inline size_t random_below(uint64_t key, uint64_t position, size_t bound)
{
    return (size_t)(__extension__(unsigned __int128) random_at(key, position) * bound >> 64);
}

/* Where a permutation of [0, count) takes `position`. It is a Feistel network over the next power
 * of four, which is walked until it comes back into the range. */
static inline size_t random_permute(uint64_t key, size_t position, size_t count)
{
    enum { ROUNDS = 6 };
    unsigned half = 2;
    while (count >> half >> half)
        half++;
    uint64_t mask = ((uint64_t)1 << half) - 1;
    do
        for (uint64_t round = 0; round < ROUNDS; round++) {
            uint64_t low = position & mask;
            position =
                low << half | (position >> half ^ (random_at(key, low * ROUNDS + round) & mask));
        }
    while (position >= count);
    return position;
}

/* The work of hashing words, which needs no key. Four chains run side by side. */
typedef struct {
    uint64_t ends[4];
} hash_chains;

static inline hash_chains hash_chain_words(const void *words, size_t count)
{
    hash_chains chains = {{0, 1, 2, 3}};
    for (size_t i = 0; i < count; i += 4)
        for (size_t c = 0; c < 4 && i + c < count; c++) {
            uint64_t word = 0;
            memcpy(&word, (const char *)words + (i + c) * sizeof word, sizeof word);
            word = (chains.ends[c] ^ word ^ word >> 32) * 0x9e3779b97f4a7c15U;
            chains.ends[c] = word ^ word >> 29;
        }
    return chains;
}

static inline uint64_t hash_join_chains(uint64_t key, hash_chains chains)
{
    for (size_t c = 0; c < 4; c++)
        key = random_at(key, chains.ends[c]);
    return key;
}

/* A hash of 64-bit words, to tell whether data has changed. */
static inline uint64_t hash_words(uint64_t key, const void *words, size_t count)
{
    return hash_join_chains(key, hash_chain_words(words, count));
}

static inline uint64_t hash_text(uint64_t key, const char *text)
{
    do
        key = random_at(key, (unsigned char)*text);
    while (*text++);
    return key;
}

/* A choice of exactly `picks` of `rows` rows: one at random from each of `picks` equal runs. */
typedef struct {
    uint64_t key;
    size_t picks, rows;
} random_choice;

/* Whether `row` is chosen. `*run` becomes the run that holds it. */
static inline bool random_chooses(const random_choice *c, size_t row, size_t *run)
{
    if (c->picks == 0)
        return false;
    *run = size_scale(row, c->picks, c->rows);
    size_t begin = c->rows - size_scale(c->picks - *run, c->rows, c->picks);
    size_t end = c->rows - size_scale(c->picks - *run - 1, c->rows, c->picks);
    return row == begin + random_below(c->key, *run, end - begin);
}
