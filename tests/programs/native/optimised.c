#include <stdio.h>

int main(int argc, char **argv) {
    const char *name = "zx";
    printf("%d\n", argc); // @print
    return 0;
}
