/* The transpose of a square of vectors, for an instruction set that defines vec_zip. */
#pragma once

/* A perfect shuffle of the elements, log2(LANES) times over, swaps row and column. */
INLINE void vec_transpose(vec v[LANES])
{
    UNROLLED_FOR (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec zipped[LANES];
        UNROLLED_FOR (size_t i = 0; i < LANES / 2; i++)
            vec_zip(v[i], v[i + LANES / 2], &zipped[2 * i], &zipped[2 * i + 1]);
        UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            v[i] = zipped[i];
    }
}
