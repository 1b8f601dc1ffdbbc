#include "service.h"

int main(int argc, char **argv) {
    return um_worker_main(&race_service, argc, argv);
}
