// The monster-spawner worker.
#include "services/monster-spawner/service.h"

int main(int argc, char **argv) {
    return um_worker_main(&monster_spawner_service, argc, argv);
}
