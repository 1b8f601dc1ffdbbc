#include "service.h"

int main(int argc, char **argv) {
    return account_main(argc, argv);
}
