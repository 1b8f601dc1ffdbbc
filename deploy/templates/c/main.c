#include "rules.h"

int main(int argc, char **argv) {
    return um_worker_main(&rules, argc, argv);
}
