#include "game/paths/search.h"

#include "base/memory.h"
#include "game/paths/astar.h"

#include <stdlib.h>

struct search_map {
    grid cells;
    char *open;
};

struct search {
    astar *plain;
    grid_cell *turns;
};

search_map *search_map_new(const grid *cells, search_use use) {
    (void)use;
    search_map *self = memory_new(1, sizeof *self);
    self->open = memory_copy(cells->open, cells->row_bytes * cells->height);
    self->cells = (grid){.width = cells->width,
                         .height = cells->height,
                         .row_bytes = cells->row_bytes,
                         .open = (uint8_t *)self->open};
    return self;
}

void search_map_destroy(search_map **self) {
    if (*self)
        free((*self)->open);
    free(*self);
    *self = NULL;
}

void search_map_prepare(search_map *self, bool diagonal) {
    (void)self;
    (void)diagonal;
}

size_t search_map_bytes(const search_map *self) {
    return self->cells.row_bytes * self->cells.height;
}

search *search_new(void) {
    search *self = memory_new(1, sizeof *self);
    self->plain = astar_new();
    return self;
}

void search_destroy(search **self) {
    if (!*self)
        return;
    astar_destroy(&(*self)->plain);
    free((*self)->turns);
    free(*self);
    *self = NULL;
}

search_result search_find(search *self, const search_query *query) {
    astar_query plain = {.map = &query->map->cells,
                         .start = query->start,
                         .goal = query->goal,
                         .diagonal = query->diagonal,
                         .walls = query->walls,
                         .wall_count = query->wall_count};
    astar_result found = astar_find(self->plain, &plain);
    if (found.outcome != ASTAR_FOUND)
        return (search_result){.outcome =
                                   found.outcome == ASTAR_NO_PATH ? SEARCH_NO_PATH : SEARCH_GAVE_UP,
                               .work = found.steps};
    self->turns = memory_resize(self->turns, found.path_count, sizeof *self->turns);
    size_t count = 0;
    for (size_t i = 0; i < found.path_count; i++) {
        const grid_cell *at = &found.path[i];
        if (query->every_cell || i == 0 || i + 1 == found.path_count ||
            at[-1].x + at[1].x != 2 * at->x || at[-1].y + at[1].y != 2 * at->y)
            self->turns[count++] = *at;
    }
    return (search_result){SEARCH_FOUND, self->turns, count, found.length, found.steps};
}
