// What running a cluster has it read: scrapes, backups, Redis Cluster's answers, `umpire scale`'s
// requests, and the files of keys and passwords.
#include "fuzz/common/fuzz.h"

#include "auth/curve.h"
#include "metrics/metrics.h"
#include "services/umpire/backup/archive.h"
#include "services/umpire/up/control.h"
#include "services/umpire/up/settings.h"
#include "store/slots.h"
#include "store/url.h"

#include <stdlib.h>
#include <unistd.h>

static bool starts_with(um_text text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

// --- The metrics port

static void write_metrics(void *context, metrics_page *page) {
    (void)context;
    metrics_begin_gauge(page, "fuzzed", "Always 1");
    metrics_put(page, NULL, 1);
}

static void scrape(fuzz_run *run, um_text request, um_buffer *response) {
    metrics_answer(&(metrics_endpoint_settings){.write = write_metrics}, 0, fuzz_copy(run, request),
                   response);
}

// The first byte says how much of the request comes first, which must not change the status.
static void enter_scrape(fuzz_run *run, um_text input) {
    size_t part = (size_t)(uint8_t)fuzz_take_byte(&input) * input.size / UINT8_MAX;
    um_buffer early = {0}, response = {0};
    scrape(run, (um_text){input.data, part}, &early);
    scrape(run, input, &response);
    UM_ENSURE(response.size > 0 || (early.size == 0 && input.size <= METRICS_REQUEST_BYTES_MAX));
    UM_ENSURE(early.size == 0 || memcmp(early.data, response.data, strlen("HTTP/1.1 200")) == 0);
    if (response.size > 0) {
        const char *text = um_buffer_string(&response), *body = strstr(text, "\r\n\r\n");
        const char *length = strstr(text, "Content-Length:");
        UM_ENSURE(body && length);
        size_t promised = strtoul(length + strcspn(length, " "), NULL, 10);
        const char *request = fuzz_string(run, input);
        request += strspn(request, "\r\n");
        UM_ENSURE(strlen(body + 4) == (starts_with(um_text_of(request), "HEAD") ? 0 : promised));
        UM_ENSURE(!strstr(body, "fuzzed") ||
                  (starts_with(um_text_of(request), "GET ") && strstr(request, " /metrics")));
    }
    um_buffer_fini(&early);
    um_buffer_fini(&response);
}

// --- Backups

static bool prepare_to_restore(void *count, um_arena *memory, const piece *each, um_problem *why) {
    (void)memory;
    (void)why;
    ++*(int64_t *)count;
    store_request request = pieces_write(each, true);
    um_buffer_fini(&request.arguments.encoded);
    return true;
}

static FILE *open_in_memory(um_text contents) {
    FILE *file = fdopen(fuzz_file_of(contents).fd, "r+");
    UM_ENSURE(file != NULL);
    return file;
}

// The number of pieces, or -1 if the file is refused.
static int64_t read_backup(FILE *file) {
    archive_summary summary;
    um_problem why = {0};
    int64_t count = 0;
    bool is_sound = archive_read(file, prepare_to_restore, &count, &summary, &why);
    UM_ENSURE(is_sound ? summary.pieces == count : why.text[0] != '\0');
    return is_sound ? count : -1;
}

static void enter_backup_bytes(fuzz_run *run, um_text input) {
    (void)run;
    FILE *file = open_in_memory(input);
    read_backup(file);
    fclose(file);
}

// No mutation gets past a checksum, so this writes the file: a place to damage, then a piece to a
// line. Only some pieces' keys are ours, and a file with any other is refused.
static void enter_backup_pieces(fuzz_run *run, um_text input) {
    int64_t place = fuzz_take_number(&input, INT32_MAX);
    FILE *file = open_in_memory(um_text_of(""));
    archive out;
    um_problem why;
    bool is_ours = true;
    UM_ENSURE(archive_begin(&out, file, 0, &why));
    for (int i = 0; i < FUZZ_STEPS_MAX && input.size > 0; i++) {
        um_text encoded = fuzz_encode(run, fuzz_take_until(&input, '\n'));
        piece each;
        if (!piece_parse(decode(run->memory, encoded, &why), &each))
            continue;
        is_ours = is_ours && starts_with(each.key, "um:");
        UM_ENSURE(archive_add(&out, &each, &why));
    }
    UM_ENSURE(archive_end(&out, &why));
    UM_ENSURE(read_backup(file) == (is_ours ? out.summary.pieces : -1));

    place %= out.summary.bytes;
    UM_ENSURE(fseek(file, place, SEEK_SET) == 0);
    int byte = fgetc(file);
    for (int flip = 1; flip >= 0; flip--) {
        UM_ENSURE(fseek(file, place, SEEK_SET) == 0 && fputc(byte ^ flip, file) != EOF);
        UM_ENSURE(fflush(file) == 0 && (flip || ftruncate(fileno(file), place) == 0));
        UM_ENSURE(read_backup(file) == -1);
    }
    fclose(file);
}

// --- Redis Cluster

static const store_address sender = {"sender", 6379};

static void ensure_address(const store_address *address) {
    UM_ENSURE(memchr(address->host, '\0', sizeof address->host) != NULL);
    UM_ENSURE(address->port > 0 && address->port <= UINT16_MAX);
}

static void enter_redirection(fuzz_run *run, um_text input) {
    unsigned slot;
    store_address target;
    if (!slots_parse_redirection(fuzz_string(run, input), &sender, &slot, &target))
        return;
    UM_ENSURE(slot < SLOT_COUNT);
    ensure_address(&target);
}

static void enter_slot_range(fuzz_run *run, um_text input) {
    um_problem why;
    slot_range range;
    if (!slots_parse_range(decode(run->memory, fuzz_encode(run, input), &why), &sender, &range))
        return;
    UM_ENSURE(range.first <= range.last && range.last < SLOT_COUNT);
    ensure_address(&range.primary);
}

// A command's words, one to a line.
static void enter_command(fuzz_run *run, um_text input) {
    store_request request = {0};
    do
        store_arguments_add(&request.arguments, fuzz_take_until(&input, '\n'));
    while (input.size > 0);
    um_text key;
    if (slots_reach_of(&request, &key) == REACH_ONE_SLOT) {
        key = fuzz_copy(run, key);
        UM_ENSURE(slots_of_key(key) < SLOT_COUNT);
        UM_ENSURE(slots_of_key(key) == slots_of_key(slots_tag_of(key)));
    }
    um_buffer_fini(&request.arguments.encoded);
}

// --- `umpire scale`

static void enter_scale(fuzz_run *run, um_text input) {
    um_option_list words = control_words_of(fuzz_copy(run, input));
    up_settings settings = {
        .services = {{.name = "score", .count = 1}, {.name = "pathfinder", .count = 1}},
        .service_count = 2};
    um_problem why = {0};
    if (!up_settings_scale(&settings, &words, "scale", &why)) {
        UM_ENSURE(why.text[0]);
        return;
    }
    UM_ENSURE(settings.services[0].count + settings.services[1].count > 0);
    for (size_t i = 0; i < settings.service_count; i++)
        UM_ENSURE(settings.services[i].count >= 0 && settings.services[i].count <= UP_SCALE_MAX);
}

// --- Secrets

static void enter_key_file(fuzz_run *run, um_text input) {
    (void)run;
    fuzz_file file = fuzz_file_of(input);
    curve_key key;
    um_problem why;
    if (curve_key_read(file.path, &key, &why))
        UM_ENSURE(starts_with(input, curve_key_format(&key).string));
    else
        UM_ENSURE(!strstr(why.text, "hunter2"));
    close(file.fd);
}

static void enter_password_file(fuzz_run *run, um_text input) {
    (void)run;
    fuzz_file file = fuzz_file_of(input);
    redis_password password;
    um_problem why;
    if (password_file_read(file.path, &password, &why))
        UM_ENSURE(password.string[0] && starts_with(input, password.string) &&
                  strlen(password.string) <= URL_PASSWORD_BYTES_MAX);
    else
        UM_ENSURE(!strstr(why.text, "hunter2"));
    close(file.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const fuzz_entry entries[] = {
        {'m', enter_scrape},      {'b', enter_backup_bytes}, {'a', enter_backup_pieces},
        {'r', enter_redirection}, {'g', enter_slot_range},   {'c', enter_command},
        {'s', enter_scale},       {'k', enter_key_file},     {'p', enter_password_file},
    };
    return fuzz_dispatch(entries, UM_COUNT_OF(entries), data, size);
}
