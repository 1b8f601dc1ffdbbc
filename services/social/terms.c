#include "terms.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <umpire/base.h>
#include <umpire/codes.h>
#include <umpire/rooms.h>

enum { NAME_BYTES_MAX = 32, ROOM_CODE_CHARACTERS = 10, DIGEST_BYTES = 16 };

#define GAME_ALPHABET "abcdefghijklmnopqrstuvwxyz0123456789-"
#define GOODS_ALPHABET GAME_ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZ_."

static const char *const pockets[] = {"currencies", "items"};

typedef struct {
    size_t pocket;
    const char *name;
    int64_t amount;
} stake_part;

static int compare_parts(const void *left, const void *right) {
    const stake_part *a = left, *b = right;
    return a->pocket != b->pocket ? (int)a->pocket - (int)b->pocket : strcmp(a->name, b->name);
}

// Sorted, and without the zeros. False if it is malformed.
static bool read_stake(um_call *call, const um_value *stake, stake_part *held, size_t *count) {
    size_t known = 0;
    *count = 0;
    for (size_t pocket = 0; pocket < UM_COUNT_OF(pockets); pocket++) {
        const um_value *amounts = um_get(stake, pockets[pocket]);
        if (um_type_of(amounts) != UM_MAP)
            continue;
        known++;
        for (size_t i = 0; i < um_count(amounts); i++) {
            um_text name = um_key_at(amounts, i);
            stake_part each = {pocket, um_copy_text(call, name), um_int(um_at(amounts, i), -1)};
            if (name.size == 0 || name.size > NAME_BYTES_MAX ||
                strspn(each.name, GOODS_ALPHABET) != name.size || each.amount < 0 ||
                each.amount > STAKE_AMOUNT_MAX || (each.amount > 0 && *count == STAKE_NAMES_MAX))
                return false;
            if (each.amount > 0)
                held[(*count)++] = each;
        }
    }
    qsort(held, *count, sizeof *held, compare_parts);
    for (size_t i = 1; i < *count; i++) {
        if (compare_parts(&held[i - 1], &held[i]) == 0)
            return false;
    }
    return known == um_count(stake);
}

static void put_stake(um_writer *out, const stake_part *held, size_t count) {
    um_open_map(out, "stake");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || held[i].pocket != held[i - 1].pocket)
            um_open_map(out, pockets[held[i].pocket]);
        um_put_int(out, held[i].name, held[i].amount);
        if (i + 1 == count || held[i].pocket != held[i + 1].pocket)
            um_close(out);
    }
    um_close(out);
}

static const um_value *ask_game(um_call *call, const char *game, bool is_staked) {
    um_writer *question = um_question(call, um_routed_id(UM_ROOM_DESCRIBE, game));
    um_put_string(question, "game", game);
    if (um_arg(call, "seats"))
        um_put_value(question, "seats", um_arg(call, "seats"));
    if (um_arg(call, "options"))
        um_put_value(question, "options", um_arg(call, "options"));
    const um_value *answer = um_ask(call), *stakes = um_get(answer, "stakes");
    if (is_staked && um_is(stakes, "none"))
        um_fail(call, CODE_INVALID_PAYLOAD, "%s is not played for stakes", game);
    else if (is_staked && um_is(stakes, "signedIn") && !um_signed_in(call))
        um_fail(call, "sign_in_required", "Sign in to play %s for stakes", game);
    else
        return answer;
    return NULL;
}

um_status terms_agree(um_call *call, um_status (*act)(um_call *call, const um_value *terms)) {
    const char *game = terms_game(call, um_payload(call));
    stake_part held[STAKE_NAMES_MAX];
    size_t count;
    if (strspn(game, GAME_ALPHABET) != um_string(um_arg(call, "game")).size)
        return um_fail(call, CODE_NOT_FOUND, "There is no such game");
    if (!read_stake(call, um_arg(call, "stake"), held, &count))
        return um_fail(
            call, CODE_INVALID_PAYLOAD,
            "'stake' must be {currencies: {NAME: amount}, items: {NAME: count}}, with at most "
            "%d names, and whole amounts from 0 to %" PRId64,
            STAKE_NAMES_MAX, STAKE_AMOUNT_MAX);
    const um_value *answer = ask_game(call, game, count > 0);
    if (!answer)
        return UM_STOP;
    um_writer *out = um_writer_new();
    um_open_map(out, NULL);
    um_put_string(out, "game", game);
    um_put_value(out, "seats", um_get(answer, "seats"));
    um_put_value(out, "options", um_get(answer, "options"));
    if (count > 0)
        put_stake(out, held, count);
    um_arena *memory = um_arena_new();
    um_status status = act(call, um_writer_value(out, memory));
    um_arena_destroy(&memory);
    um_writer_destroy(&out);
    return status;
}

void terms_put(const um_value *terms, um_writer *out) {
    for (size_t i = 0; i < um_count(terms); i++) {
        um_put_key(out, um_key_at(terms, i));
        um_put_value(out, NULL, um_at(terms, i));
    }
}

const char *terms_shortfall(um_call *call, const um_value *terms) {
    stake_part held[STAKE_NAMES_MAX];
    size_t count;
    read_stake(call, um_get(terms, "stake"), held, &count);
    for (const stake_part *each = held; each < held + count; each++) {
        if ((each->pocket ? um_item_count : um_balance)(call, each->name) < each->amount)
            return each->pocket ? CODE_INSUFFICIENT_ITEMS : CODE_INSUFFICIENT_FUNDS;
    }
    return NULL;
}

const char *terms_game(um_call *call, const um_value *terms) {
    return um_copy_text(call, um_string(um_get(terms, "game")));
}

const char *terms_new_room_id(um_call *call, const um_value *terms) {
    static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";
    const char *game = terms_game(call, terms);
    char *id = um_alloc(call, strlen(game) + sizeof "." + ROOM_CODE_CHARACTERS, 1);
    char *code = stpcpy(stpcpy(id, game), ".");
    for (size_t i = 0; i < ROOM_CODE_CHARACTERS; i++)
        code[i] = digits[um_random(call, sizeof digits - 1)];
    return id;
}

// The digest must be a strong one, or a made-up stake could be slipped into others' queue.
const char *terms_queue(um_call *call, const um_value *terms) {
    um_buffer text = {0};
    uint8_t digest[DIGEST_BYTES];
    char hex[2 * DIGEST_BYTES + 1];
    um_json_print(&text, um_get(terms, "stake"));
    crypto_generichash(digest, sizeof digest, (const uint8_t *)text.data, text.size, NULL, 0);
    um_buffer_clear(&text);
    um_buffer_printf(&text, "%s/%" PRId64 "/%s", terms_game(call, terms),
                     um_int(um_get(terms, "seats"), 0),
                     sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
    const char *key = um_copy_text(call, um_buffer_text(&text));
    um_buffer_fini(&text);
    return key;
}
