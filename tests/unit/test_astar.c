// The search, against a plain Dijkstra and against known lengths on the Moving AI maps.
#include "support/check.h"

#include "games/paths/astar.h"
#include "support/known_paths.h"
#include "umpire/base.h"

#include <math.h>
#include <stdlib.h>

enum { SEED = 41, RANDOM_MAPS = 300, QUERIES_PER_MAP = 8, WIDTH_MAX = 130, HEIGHT_MAX = 14 };
enum { WALLS_MAX = 12, KNOWN_OPEN_CELLS_MAX = 64 * 1024 };

static bool can_stand(const astar_query *query, int32_t x, int32_t y) {
    for (size_t i = 0; i < query->wall_count; i++) {
        if (query->walls[i].x == x && query->walls[i].y == y)
            return false;
    }
    return grid_is_open(query->map, x, y);
}

// INFINITY for a move that the rules forbid.
static double move_length(const astar_query *query, grid_cell from, grid_cell to) {
    int across = abs(to.x - from.x);
    int down = abs(to.y - from.y);
    if (!can_stand(query, to.x, to.y))
        return INFINITY;
    if (across + down == 1)
        return 1;
    bool cuts_corner = !can_stand(query, from.x, to.y) || !can_stand(query, to.x, from.y);
    return query->diagonal && across == 1 && down == 1 && !cuts_corner ? sqrt(2) : INFINITY;
}

static double dijkstra(const astar_query *query) {
    double distance[HEIGHT_MAX][WIDTH_MAX];
    for (size_t i = 0; i < (size_t)HEIGHT_MAX * WIDTH_MAX; i++)
        distance[i / WIDTH_MAX][i % WIDTH_MAX] = INFINITY;
    grid_cell frontier[HEIGHT_MAX * WIDTH_MAX] = {query->start};
    size_t count = can_stand(query, query->start.x, query->start.y);
    distance[query->start.y][query->start.x] = count > 0 ? 0 : INFINITY;
    while (count > 0) {
        grid_cell *nearest = frontier;
        for (grid_cell *other = frontier; other < frontier + count; other++) {
            if (distance[other->y][other->x] < distance[nearest->y][nearest->x])
                nearest = other;
        }
        grid_cell from = *nearest;
        *nearest = frontier[--count];
        for (int i = 0; i < 9; i++) {
            grid_cell to = {from.x + i % 3 - 1, from.y + i / 3 - 1};
            double length = distance[from.y][from.x] + move_length(query, from, to);
            if (isinf(length) || length >= distance[to.y][to.x])
                continue;
            if (isinf(distance[to.y][to.x]))
                frontier[count++] = to;
            distance[to.y][to.x] = length;
        }
    }
    return distance[query->goal.y][query->goal.x];
}

static void expect_length(astar *search, const astar_query *query, double expected) {
    astar_result found = astar_find(search, query);
    assert_int_equal(found.outcome, isinf(expected) ? ASTAR_NO_PATH : ASTAR_FOUND);
    if (isinf(expected))
        return;
    assert_true(grid_cell_equal(found.path[0], query->start));
    assert_true(grid_cell_equal(found.path[found.path_count - 1], query->goal));
    double walked = 0;
    for (size_t i = 1; i < found.path_count; i++)
        walked += move_length(query, found.path[i - 1], found.path[i]);
    if (fabs(walked - expected) > 1e-6 || fabs(found.length - expected) > 1e-6)
        fail_msg("[%d, %d] to [%d, %d]: expected %f, walked %f, reported %f", query->start.x,
                 query->start.y, query->goal.x, query->goal.y, expected, walked, found.length);
}

static grid random_grid(uint64_t *random, um_buffer *bits, int32_t width, int32_t height,
                        uint64_t wall_percent) {
    size_t row_bytes = grid_row_bytes(width);
    uint8_t *open = memset(um_buffer_reserve(bits, row_bytes * height), 0, row_bytes * height);
    for (int32_t y = 0; y < height; y++) {
        for (int32_t x = 0; x < width; x++)
            open[y * row_bytes + x / 8] |=
                (uint8_t)((check_random(random, 100) >= wall_percent) << x % 8);
    }
    return (grid){width, height, row_bytes, open, NULL};
}

static grid_cell random_cell(uint64_t *random, const grid *map, int32_t margin) {
    int32_t x = (int32_t)check_random(random, map->width + 2 * margin);
    int32_t y = (int32_t)check_random(random, map->height + 2 * margin);
    return (grid_cell){x - margin, y - margin};
}

// One astar serves every map, so anything left over from an earlier search would show.
static void lengths_agree_with_dijkstra_on_random_maps(void **state) {
    static const int32_t WIDTHS[] = {1, 2, 7, 8, 9, 24, 63, 64, 65, 127, 128, 129};
    print_message("seed %d\n", SEED);
    uint64_t random = SEED;
    um_buffer bits = {0};
    int reachable = 0;
    for (size_t round = 0; round < RANDOM_MAPS; round++) {
        int32_t height = 1 + (int32_t)check_random(&random, HEIGHT_MAX);
        grid map = random_grid(&random, &bits, WIDTHS[round % UM_COUNT_OF(WIDTHS)], height,
                               check_random(&random, 35));
        for (size_t i = 0; i < QUERIES_PER_MAP; i++) {
            grid_cell walls[WALLS_MAX];
            astar_query query = {.map = &map, .diagonal = i % 2, .walls = walls};
            query.start = random_cell(&random, &map, 0);
            query.goal = random_cell(&random, &map, 0);
            for (size_t wanted = check_random(&random, WALLS_MAX); query.wall_count < wanted;)
                walls[query.wall_count++] = random_cell(&random, &map, 1);
            double expected = dijkstra(&query);
            reachable += !isinf(expected);
            expect_length(*state, &query, expected);
        }
    }
    assert_in_range(reachable, RANDOM_MAPS, RANDOM_MAPS * (QUERIES_PER_MAP - 1));
    um_buffer_fini(&bits);
}

static void open_ground_is_crossed_without_flooding_it(void **state) {
    uint64_t random = SEED;
    um_buffer bits = {0};
    grid map = random_grid(&random, &bits, 300, 200, 0);
    astar_query query = {.map = &map, .goal = {299, 199}};
    assert_int_equal(astar_find(*state, &query).steps, 499);
    query.diagonal = true;
    assert_int_equal(astar_find(*state, &query).steps, 300);
    um_buffer_fini(&bits);
}

// The larger maps would take seconds.
static bool is_small(const grid *map) {
    return grid_count_open(map) < KNOWN_OPEN_CELLS_MAX;
}

static void lengths_match_the_known_ones_on_moving_ai_maps(void **state) {
    um_arena *memory = um_arena_new();
    const char **paths;
    size_t map_count = known_maps(memory, &paths), searched = 0;
    for (size_t i = 0; i < map_count; i++) {
        grid map = known_map(memory, paths[i]);
        known_query *rows;
        size_t count = is_small(&map) ? known_queries(memory, paths[i], &rows) : 0;
        for (size_t at = 0; at < 2 * count; at++, searched++) {
            const known_query *row = &rows[at / 2];
            astar_query query = {&map, row->start, row->goal, .diagonal = at % 2};
            expect_length(*state, &query, row->lengths[query.diagonal]);
        }
    }
    um_arena_destroy(&memory);
    if (searched == 0)
        skip();
}

static int set_up(void **state) {
    *state = astar_new();
    return 0;
}

static int tear_down(void **state) {
    astar *search = *state;
    astar_destroy(&search);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_agree_with_dijkstra_on_random_maps),
        cmocka_unit_test(open_ground_is_crossed_without_flooding_it),
        cmocka_unit_test(lengths_match_the_known_ones_on_moving_ai_maps),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
