#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int handled;

void on_signal(int number) {
    handled++;
}

void signals(void) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1); // @handled
    raise(SIGUSR1); // @caught
    printf("handled %d\n", handled);
    raise(SIGTERM); // @fatal
}

int overflow(int depth) {
    return overflow(depth + 1) + 1;
}

int fill(int seed) {
    int cell = seed;
    cell += 1; // @watched
    return cell; // @changed
}

int factorial(int n) {
    if (n <= 1)
        return 1; // @deepest
    return n * factorial(n - 1);
}

void plugin(const char *path) {
    int (*triple)(int) = dlsym(dlopen(path, RTLD_NOW), "triple");
    for (int n = 0; n < 5; n++)
        triple(n);
}

void family(void) {
    int status;
    if (!fork()) {
        printf("child %d\n", fill(1));
        exit(4);
    }
    wait(&status);
    fflush(stdout);
    system("echo shell");
    printf("parent %d\n", WEXITSTATUS(status)); // @parent
    fflush(stdout);
    execlp("sh", "sh", "-c", "echo replaced; exit 9", NULL);
}

void deaf(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    puts("waiting");
    handled = getchar(); // @reading
    puts("read"); // @read
}

void ticking(void) {
    printf("%d\n", getpid());
    for (fflush(stdout);; usleep(5000))
        fill(1);
}

int main(int argc, char **argv) {
    const char *scene = argv[1];
    if (!strcmp(scene, "signals")) signals();
    if (!strcmp(scene, "overflow")) overflow(0);
    if (!strcmp(scene, "plugin")) plugin(argv[2]);
    if (!strcmp(scene, "family")) family();
    if (!strcmp(scene, "deaf")) deaf();
    if (!strcmp(scene, "ticking")) ticking();
    if (!strcmp(scene, "calm")) {
        factorial(3);
        fill(1);
        printf("%d\n", fill(5));
        return 11;
    }
    return 0;
}
