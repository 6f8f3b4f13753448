/* Threads do not share the reading of rows on a busy machine. tests/thread_sanitizer.sh links this
 * into ffnn_train, with --wrap, so that they always do and the sanitizer sees it. */
#include <stdbool.h>

bool __wrap_pinning_team_is_crowded(void)
{
    return false;
}
