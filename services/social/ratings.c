#include "ratings.h"

#include "glicko.h"
#include "terms.h"

#include <math.h>
#include <stdio.h>
#include <umpire/rooms.h>

#define TAU 0.75

static const glicko first = {1500, 500, 0.09};
// The bounds keep the arithmetic finite, and a rating able to move.
static const glicko least = {0, 45, 0.01}, most = {4000, 500, 0.1};

static glicko bounded(glicko of) {
    return (glicko){fmin(fmax(of.rating, least.rating), most.rating),
                    fmin(fmax(of.deviation, least.deviation), most.deviation),
                    fmin(fmax(of.volatility, least.volatility), most.volatility)};
}

static glicko read_rating(const um_value *map) {
    return bounded((glicko){um_number(um_get(map, "r"), first.rating),
                            um_number(um_get(map, "d"), first.deviation),
                            um_number(um_get(map, "v"), first.volatility)});
}

static void open_rating(um_writer *out, const char *key, glicko rating) {
    um_open_map(out, key);
    um_put_number(out, "r", rating.rating);
    um_put_number(out, "d", rating.deviation);
    um_put_number(out, "v", rating.volatility);
}

static const um_value *read_all(um_call *call) {
    return um_read(call, RATINGS_DOCUMENT).value;
}

int64_t ratings_of(um_call *call, const char *game) {
    return llround(read_rating(um_get(read_all(call), game)).rating);
}

void ratings_put_for_room(um_call *call, const char *game, um_writer *out, const char *key) {
    open_rating(out, key, read_rating(um_get(read_all(call), game)));
    um_close(out);
}

void ratings_put_for_client(um_call *call, um_writer *out, const char *key) {
    const um_value *all = read_all(call);
    um_open_map(out, key);
    for (size_t i = 0; i < um_count(all); i++) {
        glicko each = read_rating(um_at(all, i));
        um_put_key(out, um_key_at(all, i));
        um_open_map(out, NULL);
        um_put_int(out, "rating", llround(each.rating));
        um_put_int(out, "deviation", llround(each.deviation));
        um_put_value(out, "games", um_get(um_at(all, i), "games"));
        um_close(out);
    }
    um_close(out);
}

void ratings_update(um_call *call, const char *game, const um_value *against) {
    glicko_game games[UM_SEATS_MAX];
    size_t count = 0;
    for (; count < um_count(against) && count < UM_SEATS_MAX; count++) {
        const um_value *each = um_at(against, count);
        games[count] = (glicko_game){read_rating(um_get(each, "rating")),
                                     um_number(um_get(each, "score"), 0.5)};
    }
    if (count == 0)
        return;
    const um_value *all = read_all(call), *old = um_get(all, game);
    glicko next = bounded(glicko_update(read_rating(old), games, count, TAU));

    um_writer *out = um_write(call, RATINGS_DOCUMENT, 1, NULL);
    for (size_t i = !old && um_count(all) >= RATINGS_GAMES_MAX; i < um_count(all); i++) {
        if (um_text_equal(um_key_at(all, i), um_text_of(game)))
            continue;
        um_put_key(out, um_key_at(all, i));
        um_put_value(out, NULL, um_at(all, i));
    }
    open_rating(out, game, next);
    um_put_int(out, "games", um_int(um_get(old, "games"), 0) + 1);

    char board[sizeof "rating-" + GAME_BYTES_MAX];
    (void)snprintf(board, sizeof board, "rating-%s", game);
    um_set_score(call, board, llround(next.rating));
}
