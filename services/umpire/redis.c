// `umpire redis`: redis-server, on a log that no crash has left half written.
#include "base/log.h"
#include "commands.h"
#include "torn_log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The arguments are Redis's, so they are not parsed as our options are.
int command_redis(int argc, char **argv) {
    const char *folder = ".";
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i - 1], "--dir") == 0)
            folder = argv[i];
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            puts("Usage: umpire redis [ARGUMENTS OF REDIS-SERVER]\n\nCuts an unfinished write off "
                 "the end of the log in --dir, or else in the working\ndirectory, and "
                 "then becomes redis-server.");
            return COMMAND_SUCCEEDED;
        }
        if (strcmp(argv[i], "--version") == 0) {
            puts("umpire " UMPIRE_VERSION);
            return COMMAND_SUCCEEDED;
        }
    }
    problem why;
    size_t dropped_bytes;
    if (!torn_log_mend(folder, &dropped_bytes, &why))
        return command_end(COMMAND_FAILED, &why);
    if (dropped_bytes > 0)
        log_warning("dropped an unfinished write of %zu bytes from the end of Redis's log",
                    dropped_bytes);
    char program[] = "redis-server";
    argv[0] = program;
    execvp(program, argv);
    command_say("cannot run redis-server: %s", strerror(errno));
    return COMMAND_FAILED;
}
