/* A child that is forked after calls on several threads gets the same results, and so does its
 * parent afterwards. */
#include <sys/wait.h>
#include <unistd.h>

#include "caller.h"

int main(int argc, char **argv)
{
    static problem p;
    static results expected, found;
    CHECK(argc == 3);
    problem_load(&p, argv);
    problem_narrow(&p);
    problem_solve(&p, p.count, &expected);
    pid_t child = fork();
    CHECK(child >= 0);
    alarm(60); /* a hang ends as a failure */
    problem_solve(&p, p.count, &found);
    CHECK(memcmp(&found, &expected, sizeof expected) == 0);
    if (child == 0)
        _exit(0);
    int ending = 0;
    CHECK(waitpid(child, &ending, 0) == child && ending == 0);
    ffnn_model_free(p.model);
    return 0;
}
