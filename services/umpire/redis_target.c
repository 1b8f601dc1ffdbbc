#include "redis_target.h"

#include "base/paths.h"
#include "up/dev.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

store *redis_target_open(const redis_target *self, um_problem *why) {
    if (self->url)
        return store_new(self->url, why);
    file_path path;
    if (!paths_join(&path, self->data, "redis.url", why) || !dev_follow_clock(self->data, why))
        return NULL;
    FILE *file = fopen(path.string, "re");
    if (!file) {
        um_problem_describe(
            why,
            "cannot read %s: %s. Name a running cluster's folder with --data DIR, or "
            "its Redis with --redis URL",
            path.string, strerror(errno));
        return NULL;
    }
    char url[PATH_MAX];
    url[fread(url, 1, sizeof url - 1, file)] = '\0';
    fclose(file);
    url[strcspn(url, "\r\n")] = '\0';
    return store_new(url, why);
}

bool redis_read_clock(store *redis, int64_t *now_ms, um_problem *why) {
    um_arena *memory = um_arena_new();
    const um_value *time = store_command(redis, memory, "TIME");
    *now_ms = strtoll(um_arena_copy(memory, um_string(um_at(time, 0))).data, NULL, 10) * 1000;
    um_arena_destroy(&memory);
    return time || um_problem_set(why, "%s", store_last_problem(redis));
}
