#include "support/redis_log.h"

#include <stdio.h>
#include <string.h>

#define MULTI "*1\r\n$5\r\nMULTI\r\n"
#define SET "*3\r\n$3\r\nSET\r\n$10\r\n" REDIS_LOG_TORN_KEY "\r\n$3\r\nyes\r\n"
#define EXEC "*1\r\n$4\r\nEXEC\r\n"

const char *redis_log_path(cluster *owner, const char *folder) {
    FILE *manifest =
        fopen(cluster_text(owner, "%s/appendonlydir/appendonly.aof.manifest", folder), "re");
    assert_non_null(manifest);
    char line[256], name[128] = "";
    while (fgets(line, sizeof line, manifest)) {
        if (strstr(line, " type i"))
            assert_int_equal(sscanf(line, "file %127s", name), 1);
    }
    fclose(manifest);
    assert_true(name[0] != '\0');
    return cluster_text(owner, "%s/appendonlydir/%s", folder, name);
}

um_text redis_log_torn_write(redis_log_tear tear, uint64_t choice) {
    um_text whole = um_text_of(tear == TEAR_IN_COMMAND ? SET : MULTI SET SET EXEC);
    size_t least = tear == TEAR_IN_COMMAND ? 1 : strlen(MULTI SET);
    return (um_text){whole.data, least + choice % (whole.size - least)};
}

void redis_log_tear_end(cluster *owner, const char *folder, redis_log_tear tear, uint64_t choice) {
    um_text torn = redis_log_torn_write(tear, choice);
    FILE *log = fopen(redis_log_path(owner, folder), "ae");
    assert_non_null(log);
    assert_int_equal(fwrite(torn.data, 1, torn.size, log), torn.size);
    assert_int_equal(fclose(log), 0);
}
