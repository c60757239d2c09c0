/* The conformance suite's program. Its first argument names a scene; comments mark the lines that tests name. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Point { int x, y; };
struct Ring { struct Ring *next; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int arrived;

int square(int n) {
    int result = n * n; // @square
    return result;
}

int total(int count) {
    int sum = 0; // @begin
    struct Point point = {3, 4};
    const char *name = "zx";
    for (int i = 0; i < count; i++) {
        // @comment
        int part = square(i); // @call
        sum += part; // @add
    }
    printf("sum %d\n", sum); // @print
    if (sum < 0) // @printed
        puts("never"); // @never
    return sum;
}

void portrait(char **arguments) {
    while (*arguments)
        printf("[%s]\n", *arguments++);
    printf("%s %s\n", getenv("TOUR_WORD"), getcwd(NULL, 0));
    fflush(stdout);
    fputs("to stderr\n", stderr);
    exit(3);
}

void echo(void) {
    char line[100];
    int more = 0;
    printf("Name? ");
    fflush(stdout);
    printf("Hello %s", fgets(line, sizeof line, stdin));
    fflush(stdout);
    while (fgets(line, sizeof line, stdin))
        more++;
    printf("%d more\n", more);
}

void noise(void) {
    for (int n = 0; n < 3000; n++)
        printf("line %d\n", n);
    printf("\x1b[31mred\x1b[0m \xff\r\n");
}

int crash(int code) {
    const char *nothing = NULL;
    return strlen(nothing) + code; // @crash
}

void tick(int n) {
    fclose(fopen("ticks", "w")); // @tick
    usleep(5000);
}

void spin(void) {
    puts("spinning");
    fflush(stdout);
    for (int n = 0;; n++)
        tick(n);
}

void *hold(void *unused) {
    arrived++;
    pthread_mutex_lock(&lock); // @blocked
    return NULL;
}

void deadlock(void) {
    pthread_t thread;
    pthread_mutex_lock(&lock);
    for (int n = 0; n < 20; n++)
        pthread_create(&thread, NULL, hold, NULL);
    while (arrived < 20)
        usleep(100);
    puts("stuck");
    pthread_mutex_lock(&lock); // @stuck
}

void *meet(void *number) {
    long who = (long)number;
    for (arrived++; arrived < 4;) {}
    long met = who + 1; // @meet
    return (void *)met;
}

void race(void) {
    pthread_t threads[4];
    for (long who = 0; who < 4; who++)
        pthread_create(&threads[who], NULL, meet, (void *)who);
    for (int who = 0; who < 4; who++)
        pthread_join(threads[who], NULL);
}

int forever(void) {
    for (;;) {}
}

int bottom(void) {
    char *text = memset(calloc(5000001, 1), 'x', 5000000);
    int numbers[1000000];
    for (int n = 0; n < 1000000; n++)
        numbers[n] = n;
    struct Ring cycle = {&cycle};
    int small = 7;
    return small; // @bottom
}

int dive(int depth) {
    if (depth == 0)
        return bottom();
    return dive(depth - 1) + 1;
}

int main(int argc, char **argv) {
    const char *scene = argv[1];
    if (!strcmp(scene, "sum"))
        total(5); // @total
    if (!strcmp(scene, "portrait")) portrait(argv + 2);
    if (!strcmp(scene, "echo")) echo();
    if (!strcmp(scene, "noise")) noise();
    if (!strcmp(scene, "crash")) crash(7);
    if (!strcmp(scene, "killed")) raise(SIGKILL);
    if (!strcmp(scene, "spin")) spin();
    if (!strcmp(scene, "deadlock")) deadlock();
    if (!strcmp(scene, "race")) race();
    if (!strcmp(scene, "monsters")) dive(5000);
    return 0;
}
