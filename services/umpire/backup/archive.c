#include "archive.h"

#include "base/clock.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "store/keys.h"
#include "umpire/base.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#define KIND "umpire backup "
#define FIRST_LINE KIND "1\n"

enum { FIRST_LINE_BYTES = sizeof FIRST_LINE - 1 };
enum { FRAME_EXTRA_BYTES = sizeof(uint32_t) + ARCHIVE_CHECKSUM_BYTES };

static void note_frame(archive *self, um_text body) {
    uint32_t size = htonl((uint32_t)body.size);
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof self->checksum);
    crypto_generichash_update(&state, self->checksum, sizeof self->checksum);
    crypto_generichash_update(&state, (const uint8_t *)&size, sizeof size);
    crypto_generichash_update(&state, (const uint8_t *)body.data, body.size);
    crypto_generichash_final(&state, self->checksum, sizeof self->checksum);
    self->summary.bytes += (int64_t)(body.size + FRAME_EXTRA_BYTES);
}

static void note_piece(archive *self, const piece *each) {
    player_id owner;
    self->summary.pieces++;
    self->summary.players +=
        key_parse_player(each->key, KEY_RECORD, &owner) && player_id_kind(owner) == ID_OF_PLAYER;
}

static bool starts_with(FILE *file, um_text start) {
    char found[FIRST_LINE_BYTES];
    return fseek(file, 0, SEEK_SET) == 0 && fread(found, start.size, 1, file) == 1 &&
           memcmp(found, start.data, start.size) == 0;
}

bool archive_is_backup(FILE *file) {
    return starts_with(file, um_text_of(KIND));
}

// --- Writing

static bool cannot_write(um_problem *why) {
    return um_problem_set(why, "cannot write the backup: %s", strerror(errno));
}

static bool write_frame(archive *self, um_text body, um_problem *why) {
    if (body.size > UINT32_MAX)
        return um_problem_set(why, "a list is too large for a backup");
    uint32_t size = htonl((uint32_t)body.size);
    note_frame(self, body);
    return (fwrite(&size, sizeof size, 1, self->file) == 1 &&
            fwrite(body.data, 1, body.size, self->file) == body.size &&
            fwrite(self->checksum, sizeof self->checksum, 1, self->file) == 1) ||
           cannot_write(why);
}

bool archive_begin(archive *self, FILE *file, int64_t redis_ms, um_problem *why) {
    *self = (archive){file, .summary = {.made_ms = clock_wall_ms(), .bytes = FIRST_LINE_BYTES}};
    if (fputs(FIRST_LINE, file) == EOF)
        return cannot_write(why);
    um_writer header = {0};
    um_open_map(&header, NULL);
    um_put_int(&header, "madeAt", self->summary.made_ms);
    um_put_int(&header, "redisTime", redis_ms);
    um_put_string(&header, "version", UMPIRE_VERSION);
    bool is_written = write_frame(self, writer_finish(&header), why);
    writer_fini(&header);
    return is_written;
}

bool archive_add(archive *self, const piece *added, um_problem *why) {
    um_writer body = {0};
    piece_put(&body, added);
    note_piece(self, added);
    bool is_written = write_frame(self, writer_finish(&body), why);
    writer_fini(&body);
    return is_written;
}

bool archive_end(archive *self, um_problem *why) {
    return write_frame(self, um_text_of(""), why) && (fflush(self->file) == 0 || cannot_write(why));
}

// --- Reading

typedef struct {
    archive at;
    int64_t file_bytes;
    um_arena *memory;
    um_text body; // of the last frame
} reader;

static bool damaged(int64_t at, const char *how, um_problem *why) {
    return um_problem_set(why, "the backup is damaged at byte %" PRId64 ": %s", at, how);
}

// A size is believed only as far as the file goes.
static bool read_frame(reader *self, um_problem *why) {
    FILE *file = self->at.file;
    int64_t at = self->at.summary.bytes;
    uint32_t size = 0;
    uint8_t checksum[ARCHIVE_CHECKSUM_BYTES];
    um_arena_clear(self->memory);
    bool is_whole = fread(&size, sizeof size, 1, file) == 1 &&
                    at + ntohl(size) + FRAME_EXTRA_BYTES <= self->file_bytes;
    size = is_whole ? ntohl(size) : 0;
    char *body = um_arena_alloc(self->memory, (size_t)size + 1, 1);
    if (!is_whole || fread(body, 1, size, file) != size ||
        fread(checksum, sizeof checksum, 1, file) != 1)
        return damaged(at, ferror(file) ? strerror(errno) : "it is cut short", why);
    self->body = (um_text){body, size};
    note_frame(&self->at, self->body);
    return memcmp(checksum, self->at.checksum, sizeof checksum) == 0 ||
           damaged(at, "a checksum is wrong", why);
}

static bool read_pieces(reader *self, pieces_visitor *visit, void *context, um_problem *why) {
    if (!read_frame(self, why))
        return false;
    const um_value *header = decode(self->memory, self->body, why);
    self->at.summary.made_ms = um_int(um_get(header, "madeAt"), 0);
    self->at.summary.redis_ms = um_int(um_get(header, "redisTime"), 0);
    for (int64_t at = self->at.summary.bytes; read_frame(self, why); at = self->at.summary.bytes) {
        piece each;
        if (self->body.size == 0)
            return self->at.summary.bytes == self->file_bytes ||
                   damaged(self->at.summary.bytes, "something follows its end", why);
        if (!piece_parse(decode(self->memory, self->body, why), &each) ||
            !key_has_prefix(each.key, KEY_PREFIX))
            return damaged(at, "a frame is not a piece of one of our keys", why);
        note_piece(&self->at, &each);
        if (visit && !visit(context, self->memory, &each, why))
            return false;
    }
    return false;
}

bool archive_read(FILE *file, pieces_visitor *visit, void *context, archive_summary *summary,
                  um_problem *why) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0 || !archive_is_backup(file))
        return um_problem_set(why, "that is not a file made by `umpire backup`");
    if (!starts_with(file, um_text_of(FIRST_LINE)))
        return um_problem_set(why, "the backup is of a format that this version cannot read");
    reader self = {.at = {file, .summary.bytes = FIRST_LINE_BYTES},
                   .file_bytes = facts.st_size,
                   .memory = um_arena_new()};
    bool is_sound = read_pieces(&self, visit, context, why);
    um_arena_destroy(&self.memory);
    *summary = self.at.summary;
    return is_sound;
}

// --- Rewriting

static bool go_to_next_frame(const archive *self, um_problem *why) {
    return fseeko(self->file, self->summary.bytes, SEEK_SET) == 0 || cannot_write(why);
}

static bool rewrite_frame(archive *self, reader *from, archive_filter *filter, void *context,
                          um_problem *why) {
    bool is_header = from->at.summary.bytes == FIRST_LINE_BYTES;
    if (!go_to_next_frame(&from->at, why) || !read_frame(from, why) || !go_to_next_frame(self, why))
        return false;
    if (is_header)
        return write_frame(self, from->body, why);
    piece each;
    UM_ENSURE(piece_parse(decode_own(from->memory, from->body), &each));
    return !filter(context, from->memory, &each) || archive_add(self, &each, why);
}

// In place: no frame grows, so the writing never overtakes the reading.
bool archive_rewrite(archive *self, archive_filter *filter, void *context, um_problem *why) {
    archive start = {self->file,
                     .summary = {.made_ms = self->summary.made_ms, .bytes = FIRST_LINE_BYTES}};
    reader from = {.at = start, .file_bytes = self->summary.bytes, .memory = um_arena_new()};
    *self = start;
    bool is_sound = true;
    while (is_sound && from.at.summary.bytes < from.file_bytes)
        is_sound = rewrite_frame(self, &from, filter, context, why);
    um_arena_destroy(&from.memory);
    return is_sound && go_to_next_frame(self, why) &&
           (ftruncate(fileno(self->file), self->summary.bytes) == 0 || cannot_write(why));
}
