#include "services/pathfinder/atlas.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "proto/codes/routes.h"

#include <stdlib.h>

enum { NAMES_LISTED_MAX = 5 };

// A view is read-only, so the scratch memory is behind a pointer. No result depends on what an
// earlier search left there, which keeps the handlers pure.
typedef struct {
    astar *scratch;
} atlas;

static void *build_atlas(const um_value *content) {
    (void)content;
    atlas *self = memory_new(1, sizeof *self);
    self->scratch = astar_new();
    return self;
}

static void destroy_atlas(void *built) {
    atlas *self = built;
    astar_destroy(&self->scratch);
    free(self);
}

static const um_view ATLAS_VIEW = {build_atlas, destroy_atlas};

bool atlas_find_map(um_call *call, const um_pack *pack, um_text name, grid *out) {
    const um_value *maps = um_get(um_pack_content(pack), "maps");
    if (grid_read(um_find(maps, name), out))
        return true;
    buffer names = {0};
    for (size_t i = 0; i < um_count(maps) && i < NAMES_LISTED_MAX; i++)
        buffer_printf(&names, "%s%.*s", i > 0 ? ", " : "", UM_PRINT(um_key_at(maps, i)));
    if (um_count(maps) > NAMES_LISTED_MAX)
        buffer_printf(&names, " and %zu more", um_count(maps) - NAMES_LISTED_MAX);
    um_fail(call, CODE_MAP_NOT_FOUND, "There is no map \"%.*s\". The pack has %s", UM_PRINT(name),
            names.size > 0 ? buffer_string(&names) : "none");
    buffer_fini(&names);
    return false;
}

bool atlas_search(um_call *call, const um_pack *pack, const astar_query *query, astar_result *out) {
    const atlas *self = um_pack_view(pack, &ATLAS_VIEW);
    *out = astar_find(self->scratch, query);
    if (out->outcome != ASTAR_GAVE_UP)
        return true;
    um_fail(call, CODE_SEARCH_TOO_LARGE,
            "The search reached its limit of %d cells without finding the goal", ASTAR_STEPS_MAX);
    return false;
}
