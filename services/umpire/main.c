#include "base/process.h"
#include "commands.h"

int main(int argc, char **argv) {
    process_init();
    return commands_run(argc, argv);
}
