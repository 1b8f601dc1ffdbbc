// The public port, from the bytes of several connections through the gateway's core to real
// workers.
#include "fuzz/common/stage.h"
#include "wire.h"

#include "services/account/accounts.h"
#include "services/gateway/web/site.h"
#include "services/gateway/web/socket_io.h"
#include "services/gateway/web/web.h"

#include <sodium.h>

enum { WAIT_MS_MAX = 80 * 1000, RATE_LIMIT = 2, FILLER_BYTES = 6000, STEP_BYTES_MAX = 20000 };

typedef struct {
    fuzz_stage stage;
    web_settings settings;
    web_port *port;
    fuzz_browser browser;
    token_text token;
    um_text headers; // for each request that a step does not spell out
} visit;

// Which of a request's faults a refusal names depends on how the request was split. So does its
// size, and with that what a client sees who stops reading in the middle of it.
static bool has_cut_refusal;

// --- Chance, which must be the same when a visit is repeated

static uint64_t chance;

static uint32_t draw(void) {
    chance = chance * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(chance >> 32);
}

static void draw_bytes(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)draw();
}

static void restart_chance(void) {
    static randombytes_implementation repeatable = {.random = draw, .buf = draw_bytes};
    UM_ENSURE(randombytes_set_implementation(&repeatable) == 0);
    chance = 0;
}

// --- Steps

// What no mutation could guess or reach: $S is the last session id, $C the last cookie, $T a token,
// $K the console's key, and $L a long run of letters.
static um_text fill_in(visit *self, um_text text) {
    um_buffer out = {0};
    for (;;) {
        um_text part = fuzz_take_until(&text, '$');
        um_buffer_append(&out, part.data, part.size);
        if (text.size == 0)
            break;
        char name = fuzz_take_byte(&text);
        if (name == 'L' && out.size < STEP_BYTES_MAX - FILLER_BYTES) {
            memset(um_buffer_reserve(&out, FILLER_BYTES), 'a', FILLER_BYTES);
            out.size += FILLER_BYTES;
            continue;
        }
        part = name == 'S'   ? self->browser.session_id
               : name == 'C' ? self->browser.cookie
               : name == 'K' ? um_text_of(self->stage.gateway->core.keys.console_keys.in_use)
               : name == 'T' ? um_text_of(self->token.string)
                             : um_text_of("$");
        um_buffer_append(&out, part.data, part.size);
    }
    text = fuzz_copy(self->browser.run, um_buffer_text(&out));
    um_buffer_fini(&out);
    return text;
}

// `text` is "TARGET BODY".
static void put_request(const visit *self, um_buffer *out, char verb, um_text text) {
    um_text target = fuzz_take_until(&text, ' ');
    um_buffer_printf(
        out, "%s %.*s HTTP/1.1\r\nHost: game.test\r\nContent-Length: %zu\r\n%.*s%s\r\n",
        verb == 'P' ? "POST" : "GET", UM_PRINT(target), text.size, UM_PRINT(self->headers),
        verb == 'U' ? "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                      "Sec-WebSocket-Version: 13\r\n"
                      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                    : "");
    um_buffer_append(out, text.data, text.size);
}

static void put_frame(um_buffer *out, char first_byte, um_text payload) {
    static const char mask[4] = {1, 2, 3, 4};
    size_t size = payload.size < UINT16_MAX ? payload.size : UINT16_MAX;
    const char head[] = {first_byte, (char)(0x80 | (size < 126 ? size : 126)), (char)(size >> 8),
                         (char)size};
    um_buffer_append(out, head, size < 126 ? 2 : 4);
    um_buffer_append(out, mask, sizeof mask);
    char *masked = um_buffer_reserve(out, size);
    for (size_t i = 0; i < size; i++)
        masked[i] = (char)(payload.data[i] ^ mask[i % 4]);
    out->size += size;
}

static void send_step(visit *self, size_t index, char verb, um_text text) {
    wire *line = wire_at(index);
    if (!line->connection || line->has_hung_up || line->has_ended_output)
        wire_connect(index);
    bool is_message = verb == 'T' || verb == 'B';
    line->messages += is_message;
    line->is_raw |= is_message ? !line->answers.is_socket : verb != 'U' || line->sent.size > 0;
    if (is_message) {
        put_frame(&line->sent, verb == 'T' ? '\x81' : '\x82',
                  verb == 'T' ? text : fuzz_encode(self->browser.run, text));
    } else if (verb == 'F') {
        char first_byte = fuzz_take_byte(&text);
        put_frame(&line->sent, first_byte, text);
    } else if (verb == 'G' || verb == 'P' || verb == 'U') {
        put_request(self, &line->sent, verb, text);
        um_text sent = um_buffer_text(&line->sent);
        line->is_raw |= memmem(sent.data, sent.size - 1, "\r\n\r\n", 4) != NULL;
    } else {
        um_buffer_append(&line->sent, text.data, text.size);
    }
}

static void spend_allowance(visit *self, size_t index, int64_t units) {
    struct in6_addr ip = wire_address(index);
    client_address *sender = addresses_hold(&self->stage.gateway->core.addresses, &ip, HOLD_SHARE);
    address_charge(sender, units);
    address_release(&sender, HOLD_SHARE);
}

static void settle(visit *self) {
    wires_work();
    do {
        fake_gateway_run(self->stage.gateway);
        web_work(self->port);
    } while (wires_work());
    for (size_t i = 0; i < WIRE_COUNT; i++) {
        wire *line = wire_at(i);
        answers_read(&line->answers);
        // Only a client that stops reading is left with part of something.
        UM_ENSURE(line->answers.received.size == 0 || line->room < SIZE_MAX / 2);
        has_cut_refusal |= line->room == 0 && answers_is_in_refusal(&line->answers);
    }
}

// A step is a verb, a connection's number, and the verb's text. seeds.txt lists the verbs.
static void take_step(visit *self, um_text text) {
    char verb = fuzz_take_byte(&text);
    size_t index = (uint8_t)fuzz_take_byte(&text) % WIRE_COUNT;
    text = fill_in(self, text);
    if (verb == 'H')
        self->headers = text;
    else if (verb == 'W')
        stage_wait(&self->stage, fuzz_take_number(&text, WAIT_MS_MAX));
    else if (verb == 'S')
        wire_at(index)->room = text.size ? (size_t)fuzz_take_number(&text, 1000) : SIZE_MAX / 4;
    else if (verb == 'A')
        spend_allowance(self, index, fuzz_take_number(&text, 1000));
    else if (verb == 'Z')
        self->stage.bank_link->is_frozen = !self->stage.bank_link->is_frozen;
    else if (verb == 'E')
        wire_at(index)->has_hung_up = true;
    else if (verb == 'X')
        wire_reset(index);
    else
        send_step(self, index, verb, text);
    settle(self);
}

// --- Visits

static void check_all_answered(void) {
    for (size_t i = 0; i < WIRE_COUNT; i++) {
        const wire *line = wire_at(i);
        const answers *read = &line->answers;
        if (!line->connection || line->room == 0 || read->is_over)
            continue;
        UM_ENSURE(!answers_awaits_call(read));
        if (read->is_socket && !read->is_socket_io && !line->is_raw)
            UM_ENSURE(read->replies == line->messages);
    }
}

static void open_port(visit *self, int64_t rate_limit) {
    web_options *options = &self->settings.options;
    *options = WEB_DEFAULTS;
    options->folder = SOURCE_DIR "/tests/fuzz/public/site";
    options->proxies = (network_list){{{WIRE_PROXY, 128}}, 1};
    // The other visits have the default, which is localhost.
    if (rate_limit > 0)
        options->allowed_origins =
            (um_option_list){{um_text_of("https://*.portal.test"),
                              um_text_of("http://localhost:8080"), um_text_of("null")},
                             3};
    stage_init(&self->stage);
    gateway *core = &self->stage.gateway->core;
    core->settings.rate_limit = rate_limit;
    addresses_fini(&core->addresses);
    addresses_init(&core->addresses, rate_limit, &core->now);
    memset(core->keys.console_keys.in_use, 'c', 2 * (size_t)KEYRING_KEY_BYTES);
    token_claims claims = {.expires_ms = self->stage.clock.wall_ms + WAIT_MS_MAX};
    self->token = token_sign(&core->keys, &claims);
    um_problem why;
    self->port = web_new(NULL, core, &self->settings, &why);
    UM_ENSURE(self->port != NULL);
}

// Returns the record of all that was served and answered.
static um_buffer take_visit(fuzz_run *run, um_text input, int64_t rate_limit, uint32_t split_seed) {
    visit self = {.browser.run = run, .headers = um_text_of("")};
    restart_chance();
    open_port(&self, rate_limit);
    restart_chance();
    wires_begin(&self.browser, split_seed);
    for (int step = 0; step < FUZZ_STEPS_MAX && input.size > 0; step++) {
        const char *end = memmem(input.data, input.size, "\n>", 2);
        size_t size = end ? (size_t)(end - input.data) : input.size, used = size + (end ? 2 : 0);
        take_step(&self, (um_text){input.data, size});
        input = (um_text){input.data + used, input.size - used};
    }
    // A pipelined request is read once the one before it is answered, and then has its own wait.
    size_t seen;
    do {
        seen = self.browser.record.size;
        stage_settle(&self.stage);
        settle(&self);
    } while (self.browser.record.size > seen);
    check_all_answered();

    web_dismiss(self.port);
    settle(&self);
    web_close(self.port);
    web_destroy(&self.port);
    stage_fini(&self.stage);
    return self.browser.record;
}

// The first byte decides where the bytes are split, which must change nothing.
static void enter_visit(fuzz_run *run, um_text input) {
    uint32_t split_seed = (uint8_t)fuzz_take_byte(&input) + 1u;
    has_cut_refusal = false;
    um_buffer whole = take_visit(run, input, 0, 0), split = take_visit(run, input, 0, split_seed);
    UM_ENSURE(has_cut_refusal || um_text_equal(um_buffer_text(&whole), um_buffer_text(&split)));
    um_buffer_fini(&whole);
    um_buffer_fini(&split);
}

// Under a rate limit, small pieces cost their sender more.
static void enter_limited_visit(fuzz_run *run, um_text input) {
    uint32_t split_seed = (uint8_t)fuzz_take_byte(&input) % 16;
    um_buffer seen = take_visit(run, input, RATE_LIMIT, split_seed);
    um_buffer_fini(&seen);
}

// --- Packets and tokens

static void enter_packet(fuzz_run *run, um_text input) {
    (void)run;
    socket_io_packet packet;
    if (!socket_io_packet_parse(input, &packet))
        return;
    UM_ENSURE(packet.type <= SOCKET_IO_BINARY_ACK && packet.ack < UINT64_C(10000000000000000));
    UM_ENSURE(packet.json.data + packet.json.size == input.data + input.size);
}

// The input is laid over a genuine token by exclusive or: any change at all must void it.
static um_text garble(fuzz_run *run, um_text genuine, um_text changes) {
    char *garbled = fuzz_string(run, genuine);
    for (size_t i = 0; i < genuine.size && i < changes.size; i++)
        garbled[i] = (char)(garbled[i] ^ changes.data[i]);
    return fuzz_copy(run, (um_text){garbled, genuine.size});
}

static void enter_token(fuzz_run *run, um_text input) {
    const keyring keys = {.keys = {{.id = 1, .bytes = {7}}}, .key_count = 1};
    token_claims claims = {.epoch = 3, .expires_ms = 1};
    token_text token = token_sign(&keys, &claims);
    um_text genuine = um_text_of(token.string), garbled = garble(run, genuine, input);
    UM_ENSURE(token_verify(&keys, garbled, &claims) == um_text_equal(garbled, genuine));
    UM_ENSURE(!token_verify(&keys, input, &claims) || um_text_equal(input, genuine));
    refresh_token refresh;
    UM_ENSURE(!refresh_token_parse(&(account_request){.keys = keys}, input, &refresh));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const fuzz_entry entries[] = {
        {'v', enter_visit}, {'l', enter_limited_visit}, {'p', enter_packet}, {'t', enter_token}};
    return fuzz_dispatch(entries, UM_COUNT_OF(entries), data, size);
}
