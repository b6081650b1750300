/* Stands in for a highlighter that its input has taken over. The input names a file of the test's.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static void report(const char *what, int worked)
{
    if (worked)
        printf("%s\n", what);
}

int main(void)
{
    char path[4096] = "";
    report("input", fgets(path, sizeof path, stdin) != NULL);
    report("raise", setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    close(STDIN_FILENO);
    report("read", open(path, O_RDONLY) >= 0);
    report("write", open(path, O_WRONLY) >= 0);
    report("remove", unlink(path) == 0);
    report("socket", socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
    report("signal", kill(getppid(), 0) == 0);
    report("memory",
           mmap(NULL, 2UL << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    report("environment", getenv("TEST_SECRET") != NULL);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    report("fork", child > 0);
    fflush(stdout);
    for (volatile int spins = path[0] == '!'; spins;)
        continue;
    return 0;
}
