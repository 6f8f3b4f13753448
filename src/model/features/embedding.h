/* An embedding is the learnt inputs that stand for one level of a large category. */
#pragma once

/* They fill one cache line, and a whole number of any CPU's vectors. */
enum { EMBEDDING_WIDTH = 16 };
