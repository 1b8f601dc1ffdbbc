// The tower-economy worker.
#include "services/tower-economy/service.h"

int main(int argc, char **argv) {
    return um_worker_main(&tower_economy_service, argc, argv);
}
