/* Runs a command, and appends its peak resident bytes to a file.
 *
 * Usage: peak_memory FILE COMMAND... A child's peak starts at its parent's size, so the parent
 * must be as small as this one. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: peak_memory FILE COMMAND...\n", stderr);
        return 2;
    }
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    FILE *file = fopen(argv[1], "a");
    if (child < 0 || !file || wait4(child, &status, 0, &usage) < 0 ||
        fprintf(file, "%ld\n", usage.ru_maxrss * 1024) < 0 || fclose(file) != 0) {
        perror("peak_memory");
        return 1;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
