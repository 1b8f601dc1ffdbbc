// Compiles social.json: gifts, promotion codes and prizes.
#include "content/compile.h"

#include "umpire/live.h"

static void put_goods(const um_pack_source *from, const um_row *row) {
    const um_value *goods = um_row_find(row, "goods");
    um_problem why;
    if (!um_check_goods(from->compiled, goods, &why))
        um_source_fail(from, row->place, "%s", why.text);
    um_put_value(from->out, "goods", goods);
}

static void put_gifts(const um_pack_source *from, const um_row *file) {
    um_row gifts = um_read_section(from, file, "gifts");
    if (!gifts.fields)
        return;
    um_source_warn_unknown(from, &gifts, "perDay|goods");
    um_open_map(from->out, "gifts");
    um_put_int(from->out, "perDay",
               um_read_int(from, &gifts, "perDay", 1, GIFTS_PER_DAY_MAX, UM_NEEDED));
    put_goods(from, &gifts);
    um_close(from->out);
}

static void put_codes(const um_pack_source *from, const um_row *file) {
    um_table codes = um_read_table(from, file, "codes", UM_OPTIONAL, UM_CODES_MAX);
    um_code *seen = um_arena_alloc(from->memory, UM_CODES_MAX, sizeof *seen);
    um_open_map(from->out, "codes");
    for (size_t i = 0; i < codes.count; i++) {
        um_row row = um_table_row(&codes, i);
        um_problem why;
        if (!um_put_code(from->compiled, row.fields, from->out, &seen[i], &why))
            um_source_fail(from, row.place, "%s", why.text);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(seen[earlier].string, seen[i].string) == 0)
                um_source_fail(from, row.place, "an earlier row has the code %s", seen[i].string);
        }
        um_source_warn_unknown(from, &row, "code|goods|text|limit|endsAt|signedIn");
    }
    um_close(from->out);
}

static bool have_same(const um_value *a, const um_value *b, const char *field) {
    return um_text_equal(um_string(um_get(a, field)), um_string(um_get(b, field)));
}

static void put_prizes(const um_pack_source *from, const um_row *file) {
    um_table prizes = um_read_table(from, file, "prizes", UM_OPTIONAL, PACK_PRIZES_MAX);
    um_open_array(from->out, "prizes");
    for (size_t i = 0; i < prizes.count; i++) {
        um_row row = um_table_row(&prizes, i);
        um_problem why;
        if (!um_put_prizes(from->compiled, row.fields, from->out, NULL, &why))
            um_source_fail(from, row.place, "%s", why.text);
        for (size_t earlier = 0; earlier < i; earlier++) {
            const um_value *other = um_at(prizes.rows, earlier);
            if (have_same(other, row.fields, "board") && have_same(other, row.fields, "period"))
                um_source_fail(from, row.place, "an earlier row has that board and period");
        }
        um_source_warn_unknown(from, &row, "board|period|ranks|text");
    }
    um_close(from->out);
}

bool social_compile(const um_pack_source *from) {
    um_row file = um_read_file(from, from->folder, "social.json", UM_OPTIONAL);
    if (!file.fields)
        return um_source_ok(from);
    um_source_warn_unknown(from, &file, "gifts|codes|prizes");
    um_open_map(from->out, "social");
    put_gifts(from, &file);
    put_codes(from, &file);
    put_prizes(from, &file);
    um_close(from->out);
    return um_source_ok(from);
}
