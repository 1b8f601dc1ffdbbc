#include "worker/draft.h"

#include "base/dev.h"
#include "base/log.h"
#include "codec/decode.h"
#include "proto/handlers.h"
#include "store/stats.h"
#include "umpire/codes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define NO_DOCUMENT ((um_document){.pack_id = {"", 0}})

enum { RERUNS_MAX = 64, UNDECLARED_NAMES_MAX = 256, NAME_BYTES_MAX = 128 };

// What um_read gives for a document that the call has written. That depends on what the handler
// does with it next, which one run shows and the next run acts on.
typedef enum {
    READ_STORED,  // it goes into no write
    READ_EARLIER, // it goes into the write that is open, so it is the write before that one
    READ_LATEST,  // it goes into a new write
} read_source;

typedef struct {
    read_source source;
    bool is_settled; // it stands even if, seeing the write, the handler then has no use for it
} read_plan;

// One that is made after the call has written the document.
typedef struct late_read {
    struct late_read *next;
    size_t number;       // among the run's late reads
    size_t written_size; // of the open write, at the time
} late_read;

typedef struct {
    record_document document;
    um_writer body; // empty for an erasure
} version;

typedef struct {
    version latest, earlier;
    bool has_earlier;
    late_read *reads; // since the latest was opened
} document_write;

struct player_draft {
    document_write writes[LIMIT_PLAYER_DOCUMENTS];
    size_t write_count;
    const um_value **decoded; // the stored documents, each once it has been read
    um_writer journal, wallet_body;
    wallet wallet;
    const stats_flow *flows;
    bool has_read_wallet, has_changed_wallet, has_own_lines;

    read_plan *plans; // for each late read in turn; they outlast a rerun
    size_t plan_count, late_read_count, rerun_count;
    size_t first_misread; // the number of the first that was given the wrong source, or SIZE_MAX

    um_buffer undeclared; // the names that have been logged, each as a kind and a terminated string
    size_t undeclared_count;
};

player_draft *draft_new(void) {
    return um_memory_new(1, sizeof(player_draft));
}

void draft_destroy(player_draft **draft) {
    player_draft *self = *draft;
    for (size_t i = 0; i < UM_COUNT_OF(self->writes); i++) {
        writer_fini(&self->writes[i].latest.body);
        writer_fini(&self->writes[i].earlier.body);
    }
    writer_fini(&self->journal);
    writer_fini(&self->wallet_body);
    free(self->plans);
    um_buffer_fini(&self->undeclared);
    free(self);
    *draft = NULL;
}

static void forget_changes(player_draft *self) {
    self->write_count = self->late_read_count = 0;
    self->has_read_wallet = self->has_changed_wallet = self->has_own_lines = false;
    self->first_misread = SIZE_MAX;
    self->flows = NULL;
    writer_clear(&self->journal);
    um_open_array(&self->journal, NULL);
}

void draft_begin(player_draft *self) {
    self->decoded = NULL;
    self->plan_count = self->rerun_count = 0;
    forget_changes(self);
}

// --- Documents

bool draft_may_name(um_call *call, const char *name) {
    const um_handler *handler = call_handler(call);
    if (name_is_reserved(um_text_of(name)) &&
        (handler->id >= HANDLER_USERS_FIRST || strcmp(name, WALLET_DOCUMENT) == 0)) {
        call_fault(call, "uses the document '%s', but names that start with '%s' are Umpire's own",
                   name, RESERVED_PREFIX);
        return false;
    }
    return true;
}

static bool check_declared(um_call *call, const char *name) {
    if (!draft_may_name(call, name))
        return false;
    for (const char *const *each = call_handler(call)->documents; each && *each; each++) {
        if (strcmp(*each, name) == 0 && call_input_of(call)->stored)
            return true;
    }
    call_fault(call, "uses the document '%s' without declaring it", name);
    return false;
}

// That of the document's last upgrade, or 0 if it has none.
static uint32_t upgraded_format(const um_call *call, const char *name) {
    uint32_t format = 0;
    for (const um_upgrade *step = call_handler(call)->upgrades; step && step->document; step++) {
        if (strcmp(step->document, name) == 0)
            format = step->format;
    }
    return format;
}

static uint32_t known_format(const um_call *call, const char *name) {
    uint32_t upgraded = upgraded_format(call, name);
    return upgraded != 0 ? upgraded : MAX(call_handler(call)->format, 1);
}

bool draft_knows_format(um_call *call, const char *name, const record_document *stored) {
    uint32_t known = known_format(call, name);
    if (stored->format > known)
        um_fail(call, CODE_UNAVAILABLE,
                "The document '%s' was written by a newer version: it has format %" PRIu32
                ", and %s declares format %" PRIu32,
                name, stored->format, call_handler(call)->name, known);
    return stored->format <= known;
}

const um_value *draft_upgrade(um_call *call, const char *name, uint32_t format,
                              const um_value *value) {
    for (const um_upgrade *step = call_handler(call)->upgrades; value && step && step->document;
         step++) {
        if (step->format <= format || strcmp(step->document, name) != 0)
            continue;
        um_writer out = {0};
        um_open_map(&out, NULL);
        step->run(value, &out);
        um_text body = call_keep(call, &out);
        writer_fini(&out);
        value = call_has_stopped(call) ? NULL : decode_own(call_host_of(call)->memory, body);
    }
    return value;
}

static um_document read_stored(um_call *call, const char *name) {
    player_draft *self = call_draft(call);
    const record *player = call_input_of(call)->stored;
    const record_document *stored = record_find(player, um_text_of(name));
    if (!stored || !draft_knows_format(call, name, stored))
        return NO_DOCUMENT;
    if (!self->decoded)
        self->decoded = um_alloc(call, player->document_count, sizeof(um_value *));
    const um_value **value = &self->decoded[stored - player->documents];
    um_problem why;
    if (!*value) {
        const um_value *decoded = decode(call_host_of(call)->memory, stored->body, &why);
        if (!decoded)
            call_fault(call, "cannot read the document '%s': %s", name, why.text);
        *value = draft_upgrade(call, name, stored->format, decoded);
    }
    return (um_document){.value = *value,
                         .format = MAX(stored->format, upgraded_format(call, name)),
                         .pack_id = stored->pack_id};
}

// From a copy, since the handler may go on writing.
static um_document read_version(um_call *call, const version *written) {
    if (written->body.bytes.size == 0)
        return NO_DOCUMENT;
    um_writer copy = written->body;
    copy.bytes = (um_buffer){0};
    um_buffer_append(&copy.bytes, written->body.bytes.data, written->body.bytes.size);
    um_text body = call_keep(call, &copy);
    writer_fini(&copy);
    return (um_document){
        .value = call_has_stopped(call) ? NULL : decode_own(call_host_of(call)->memory, body),
        .format = written->document.format,
        .pack_id = written->document.pack_id};
}

static document_write *find_write(player_draft *self, const char *name) {
    for (size_t i = 0; i < self->write_count; i++) {
        if (um_text_equal(self->writes[i].latest.document.name, um_text_of(name)))
            return &self->writes[i];
    }
    return NULL;
}

um_document um_read_latest(um_call *call, const char *name) {
    if (!check_declared(call, name))
        return NO_DOCUMENT;
    const document_write *write = find_write(call_draft(call), name);
    return write ? read_version(call, &write->latest) : read_stored(call, name);
}

um_document um_read(um_call *call, const char *name) {
    if (!check_declared(call, name))
        return NO_DOCUMENT;
    player_draft *self = call_draft(call);
    document_write *write = find_write(self, name);
    if (!write)
        return read_stored(call, name);

    late_read *read = um_alloc(call, 1, sizeof *read);
    *read = (late_read){write->reads, self->late_read_count++, write->latest.body.bytes.size};
    write->reads = read;
    if (read->number == self->plan_count) {
        self->plans = um_memory_resize(self->plans, ++self->plan_count, sizeof *self->plans);
        self->plans[read->number] = (read_plan){0};
    }
    read_source source = self->plans[read->number].source;
    // This run will be dropped, but a loop that waits for its own writes must come to an end.
    if (self->first_misread != SIZE_MAX)
        source = writer_count(&write->latest.body) > 0 ? READ_LATEST : READ_EARLIER;
    if (source == READ_LATEST)
        return read_version(call, &write->latest);
    return source == READ_EARLIER && write->has_earlier ? read_version(call, &write->earlier)
                                                        : read_stored(call, name);
}

// Once a write is over, it is plain what each read that was made meanwhile went into.
static void review_reads(player_draft *self, const document_write *write, bool is_replaced) {
    for (const late_read *read = write->reads; read; read = read->next) {
        read_source needed = is_replaced ? READ_LATEST : READ_STORED;
        if (write->latest.body.bytes.size > read->written_size)
            needed = write->has_earlier ? READ_EARLIER : READ_STORED;
        read_plan *plan = &self->plans[read->number];
        if (plan->source != needed && !plan->is_settled) {
            plan->source = needed;
            self->first_misread = MIN(self->first_misread, read->number);
        }
    }
}

bool draft_needs_rerun(um_call *call) {
    player_draft *self = call_draft(call);
    for (size_t i = 0; i < self->write_count; i++)
        review_reads(self, &self->writes[i], false);
    if (self->first_misread == SIZE_MAX)
        return false;
    if (self->rerun_count++ == RERUNS_MAX) {
        call_fault(call, "reads its own writes too intricately for um_read: use um_read_latest");
        return false;
    }
    // Past the first misread the handler may take another path, so those plans are only guesses.
    for (size_t i = self->first_misread; i < self->plan_count; i++)
        self->plans[i].is_settled =
            i == self->first_misread && self->plans[i].source != READ_STORED;
    forget_changes(self);
    return true;
}

// Always returns a writer, even when the call has stopped and it will be ignored.
static um_writer *begin_write(um_call *call, const char *name, uint32_t format,
                              const um_pack *pack) {
    player_draft *self = call_draft(call);
    document_write *write = find_write(self, name);
    if (write) {
        review_reads(self, write, true);
        version spare = write->earlier;
        write->earlier = write->latest;
        write->latest = spare;
        write->has_earlier = true;
    } else {
        if (self->write_count < LIMIT_PLAYER_DOCUMENTS)
            self->write_count++;
        else
            call_fault(call, "writes more than %d documents", LIMIT_PLAYER_DOCUMENTS);
        write = &self->writes[self->write_count - 1];
        write->has_earlier = false;
    }
    write->reads = NULL;
    write->latest.document =
        (record_document){.name = um_arena_copy(call_host_of(call)->memory, um_text_of(name)),
                          .format = format,
                          .pack_id = um_text_of(pack ? um_pack_id(pack) : "")};
    writer_clear(&write->latest.body);
    return &write->latest.body;
}

um_writer *um_write(um_call *call, const char *name, uint32_t format, const um_pack *pack) {
    uint32_t upgraded = upgraded_format(call, name);
    bool is_declared = check_declared(call, name);
    if (is_declared && upgraded != 0 && format != upgraded)
        call_fault(call,
                   "writes the document '%s' in format %" PRIu32
                   ", but its upgrades end at %" PRIu32,
                   name, format, upgraded);
    else if (is_declared && format > known_format(call, name))
        call_fault(call,
                   "writes the document '%s' in a format that it could not read: declare `format` "
                   "as %" PRIu32 " in every handler that uses it",
                   name, format);
    um_writer *out = begin_write(call, name, format, pack);
    um_open_map(out, NULL);
    return out;
}

void um_erase(um_call *call, const char *name) {
    check_declared(call, name);
    begin_write(call, name, 0, NULL);
}

// --- The journal

static void add_to_journal(um_call *call, const char *currency, int64_t change, int64_t balance,
                           const char *reason, int64_t subject) {
    um_writer *out = &call_draft(call)->journal;
    um_open_array(out, NULL);
    um_put_string(out, NULL, currency);
    um_put_int(out, NULL, change);
    um_put_int(out, NULL, balance);
    um_put_string(out, NULL, reason);
    um_put_int(out, NULL, subject);
    um_close(out);
}

void um_journal(um_call *call, const char *currency, int64_t change, int64_t balance,
                const char *reason, int64_t subject) {
    wallet_pocket pocket;
    um_text name;
    if (wallet_account_parse(um_text_of(currency), &pocket, &name))
        call_fault(call, "journals '%s' itself, which only um_grant and um_spend may", currency);
    add_to_journal(call, currency, change, balance, reason, subject);
    call_draft(call)->has_own_lines = true;
}

// --- Names that the pack does not declare

// A map by name, or an array of rows with ids.
static const um_value *declared_names(const um_pack *pack, name_kind kind) {
    const um_value *content = pack ? um_pack_content(pack) : NULL;
    if (kind == NAME_OF_BOARD)
        return um_get(content, "boards");
    return um_get(um_get(content, "wallet"), kind == NAME_OF_ITEM ? "items" : "currencies");
}

static um_text name_at(const um_value *names, size_t at) {
    return um_type_of(names) == UM_MAP ? um_key_at(names, at)
                                       : um_string(um_get(um_at(names, at), "id"));
}

// Their count when it is not among them.
static size_t position_of(const um_value *names, um_text name) {
    size_t at = 0;
    while (at < um_count(names) && !um_text_equal(name_at(names, at), name))
        at++;
    return at;
}

// Levenshtein's.
static size_t edit_distance(um_text a, um_text b) {
    size_t row[NAME_BYTES_MAX + 1], width = MIN(b.size, NAME_BYTES_MAX);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t replaced = diagonal + (a.data[i] != b.data[j]);
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[width];
}

// False if it was noted already, or there is no room.
static bool note_undeclared(player_draft *self, name_kind kind, const char *name) {
    if (self->undeclared_count == UNDECLARED_NAMES_MAX)
        return false;
    for (size_t at = 0; at < self->undeclared.size;) {
        const char *noted = self->undeclared.data + at;
        if (noted[0] == (char)kind && strcmp(noted + 1, name) == 0)
            return false;
        at += strlen(noted + 1) + 2;
    }
    um_buffer_append_byte(&self->undeclared, (char)kind);
    um_buffer_append(&self->undeclared, name, strlen(name) + 1);
    self->undeclared_count++;
    return true;
}

void draft_check_name(um_call *call, name_kind kind, const char *name) {
    static const char *const nouns[] = {"currency", "item", "board"};
    const um_value *names = declared_names(um_current_pack(call), kind);
    um_text wanted = um_text_of(name), nearest = name_at(names, 0);
    // A built-in game's own boards need no declaring.
    bool is_built_in = kind == NAME_OF_BOARD && call_handler(call)->id < HANDLER_USERS_FIRST;
    bool is_fault = dev_is_on() && call_handler(call)->id >= HANDLER_USERS_FIRST;
    if (is_built_in || um_count(names) == 0 || position_of(names, wanted) < um_count(names) ||
        (!is_fault && !note_undeclared(call_draft(call), kind, name)))
        return;
    for (size_t i = 1; i < um_count(names); i++) {
        if (edit_distance(name_at(names, i), wanted) < edit_distance(nearest, wanted))
            nearest = name_at(names, i);
    }
    um_problem use;
    um_problem_describe(&use,
                        "uses the %s '%s', which the pack does not declare; the nearest is '%.*s'",
                        nouns[kind], name, UM_PRINT(nearest));
    if (is_fault)
        call_fault(call, "%s", use.text);
    else
        log_warning("%s %s", call_handler(call)->name, use.text);
}

// --- The wallet, which is read at its first use, and written once the handler is done

static bool read_wallet(um_call *call) {
    const record_document *stored =
        record_find(call_input_of(call)->stored, um_text_of(WALLET_DOCUMENT));
    um_document document = {0};
    um_problem why;
    if (stored && stored->format > WALLET_FORMAT) {
        um_fail(call, CODE_UNAVAILABLE, "The wallet was written by a newer version");
        return false;
    }
    if (stored) {
        document.value = decode(call_host_of(call)->memory, stored->body, &why);
        document.format = stored->format;
    }
    if ((stored && !document.value) ||
        !wallet_parse(call_host_of(call)->memory, document, &call_draft(call)->wallet)) {
        call_fault(call, "cannot read the wallet, which is damaged");
        return false;
    }
    return true;
}

// NULL after stopping the call.
static const wallet *open_wallet(um_call *call) {
    player_draft *self = call_draft(call);
    if (!call_input_of(call)->stored)
        call_fault(call, "uses the wallet, but is not declared UM_CHANGE or UM_READ");
    else if (!self->has_read_wallet)
        self->has_read_wallet = read_wallet(call);
    return call_has_stopped(call) ? NULL : &self->wallet;
}

static const wallet *wallet_for(um_call *call, const char *name) {
    if (!wallet_is_name(um_text_of(name)))
        call_fault(call, "names a currency or item that is not " WALLET_NAME_RULE);
    return open_wallet(call);
}

static int64_t amount_held(um_call *call, wallet_pocket pocket, const char *name) {
    const wallet *held = wallet_for(call, name);
    return held ? wallet_amount(held, pocket, um_text_of(name)) : 0;
}

static um_status check_amount(um_call *call, wallet_pocket pocket, const char *name,
                              int64_t amount) {
    if (wallet_for(call, name) && amount < 0)
        call_fault(call, "grants or spends %" PRId64 " %s, which is negative", amount, name);
    if (!call_has_stopped(call))
        draft_check_name(call, pocket == WALLET_ITEMS ? NAME_OF_ITEM : NAME_OF_CURRENCY, name);
    return call_has_stopped(call) ? UM_STOP : UM_OK;
}

static um_status change(um_call *call, wallet_pocket pocket, const char *name, int64_t by,
                        const char *reason) {
    if (by == 0)
        return UM_OK;
    player_draft *self = call_draft(call);
    um_text key = um_text_of(name);
    int64_t balance = wallet_amount(&self->wallet, pocket, key) + by;
    wallet_set(&self->wallet, call_host_of(call)->memory, pocket, key, balance);
    add_to_journal(call, wallet_account_of(pocket, key).string, by, balance, reason, 0);
    self->has_changed_wallet = true;
    if (pocket == WALLET_CURRENCIES)
        self->flows = stats_flow_add(self->flows, call_host_of(call)->memory, key, by, reason);
    return UM_OK;
}

// The audit and the console tell a transfer by its reason.
static um_status check_reason(um_call *call, const char *reason) {
    if (!name_is_reserved(um_text_of(reason)))
        return UM_OK;
    call_fault(call, "gives the reason '%s', but those that start so are Umpire's own", reason);
    return UM_STOP;
}

static um_status grant(um_call *call, wallet_pocket pocket, const char *name, int64_t amount,
                       const char *reason) {
    if (check_amount(call, pocket, name, amount))
        return UM_STOP;
    if (amount > 0 && !wallet_has_room(&call_draft(call)->wallet, pocket, um_text_of(name), amount))
        return um_fail(call, CODE_WALLET_FULL, "The wallet has no room for %" PRId64 " more %s",
                       amount, name);
    return change(call, pocket, name, amount, reason);
}

um_status draft_spend(um_call *call, wallet_pocket pocket, const char *name, int64_t amount,
                      const char *reason) {
    if (check_amount(call, pocket, name, amount))
        return UM_STOP;
    int64_t held = wallet_amount(&call_draft(call)->wallet, pocket, um_text_of(name));
    if (held < amount)
        return um_fail(call,
                       pocket == WALLET_ITEMS ? CODE_INSUFFICIENT_ITEMS : CODE_INSUFFICIENT_FUNDS,
                       "That takes %" PRId64 " %s, and you have %" PRId64, amount, name, held);
    return change(call, pocket, name, -amount, reason);
}

// A gift must fit. A return or a shared record's payout is owed, and only an overflow holds it up.
um_status draft_receive(um_call *call) {
    const record_message *message = call_input_of(call)->message;
    um_arena *memory = call_host_of(call)->memory;
    um_problem ignored;
    wallet goods = {0};
    if (!message || message->goods.size == 0)
        return UM_OK;
    const um_value *decoded = decode(memory, message->goods, &ignored);
    if (!decoded || !goods_parse(memory, decoded, &goods))
        call_fault(call, "cannot read a message's goods, which are damaged");
    bool is_return = message_is_return(message), is_owed = is_return || message->from.name.size > 0;
    for (wallet_pocket pocket = 0; pocket < WALLET_POCKETS; pocket++) {
        for (size_t i = 0; open_wallet(call) && i < goods.count[pocket]; i++) {
            wallet_holding each = goods.held[pocket][i];
            const char *name = um_copy_text(call, each.name);
            if (!is_owed)
                grant(call, pocket, name, each.amount, WALLET_REASON_RECEIVED);
            else if (each.amount > WALLET_AMOUNT_MAX - amount_held(call, pocket, name))
                call_fault(call, "is owed more %s than the wallet can hold", name);
            else
                change(call, pocket, name, each.amount,
                       is_return ? WALLET_REASON_RETURNED : WALLET_REASON_RECEIVED);
        }
    }
    return call_has_stopped(call) ? UM_STOP : UM_OK;
}

um_status draft_burn(um_call *call) {
    const wallet *held = open_wallet(call);
    for (wallet_pocket pocket = 0; held && pocket < WALLET_POCKETS; pocket++) {
        while (held->count[pocket] > 0)
            change(call, pocket, um_copy_text(call, held->held[pocket]->name),
                   -held->held[pocket]->amount, WALLET_REASON_BURNT);
    }
    return held ? UM_OK : UM_STOP;
}

int64_t um_balance(um_call *call, const char *currency) {
    return amount_held(call, WALLET_CURRENCIES, currency);
}

um_status um_grant(um_call *call, const char *currency, int64_t amount, const char *reason) {
    return check_reason(call, reason) ? UM_STOP
                                      : grant(call, WALLET_CURRENCIES, currency, amount, reason);
}

um_status um_spend(um_call *call, const char *currency, int64_t amount, const char *reason) {
    return check_reason(call, reason)
               ? UM_STOP
               : draft_spend(call, WALLET_CURRENCIES, currency, amount, reason);
}

int64_t um_item_count(um_call *call, const char *item) {
    return amount_held(call, WALLET_ITEMS, item);
}

um_status um_grant_item(um_call *call, const char *item, int64_t count, const char *reason) {
    return check_reason(call, reason) ? UM_STOP : grant(call, WALLET_ITEMS, item, count, reason);
}

um_status um_spend_item(um_call *call, const char *item, int64_t count, const char *reason) {
    return check_reason(call, reason) ? UM_STOP
                                      : draft_spend(call, WALLET_ITEMS, item, count, reason);
}

static int64_t room_for(um_call *call, wallet_pocket pocket, const char *name) {
    const wallet *held = wallet_for(call, name);
    if (!held || !wallet_has_room(held, pocket, um_text_of(name), 0))
        return 0;
    return WALLET_AMOUNT_MAX - wallet_amount(held, pocket, um_text_of(name));
}

int64_t um_room(um_call *call, const char *currency) {
    return room_for(call, WALLET_CURRENCIES, currency);
}

int64_t um_item_room(um_call *call, const char *item) {
    return room_for(call, WALLET_ITEMS, item);
}

int64_t um_item_allowance(um_call *call, const um_pack *pack, const char *item) {
    const um_value *rows = declared_names(pack, NAME_OF_ITEM);
    const um_value *row = um_at(rows, position_of(rows, um_text_of(item)));
    int64_t allowed = um_int(um_get(row, "maxOwned"), INT64_MAX), owned = um_item_count(call, item);
    return allowed > owned ? allowed - owned : 0;
}

const um_value *um_wallet(um_call *call) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    um_put_wallet(call, &out);
    const um_value *listed = um_writer_value(&out, call_host_of(call)->memory);
    writer_fini(&out);
    return call_has_stopped(call) ? NULL : listed;
}

void um_put_wallet(um_call *call, um_writer *open_map) {
    const wallet *held = open_wallet(call);
    if (held)
        wallet_put(held, open_map);
}

// --- The changed record

// Apart from the handler's writes, since it does not count against their limit.
static void write_wallet(um_call *call, record *changed) {
    player_draft *self = call_draft(call);
    writer_clear(&self->wallet_body);
    um_open_map(&self->wallet_body, NULL);
    wallet_put(&self->wallet, &self->wallet_body);
    record_set_document(changed, call_host_of(call)->memory,
                        &(record_document){.name = um_text_of(WALLET_DOCUMENT),
                                           .format = WALLET_FORMAT,
                                           .pack_id = um_text_of(""),
                                           .body = call_keep(call, &self->wallet_body)});
}

void draft_collect(um_call *call, call_result *result) {
    player_draft *self = call_draft(call);
    result->has_changes |= writer_count(&self->journal) > 0;
    result->journal = call_keep(call, &self->journal);
    result->has_wallet_lines = self->has_changed_wallet;
    result->has_own_lines = self->has_own_lines;
    result->flows = self->flows;
    if (!call_input_of(call)->stored)
        return;
    record *changed = &result->changed;
    *changed = *call_input_of(call)->stored;
    for (size_t i = 0; i < self->write_count; i++) {
        record_document *document = &self->writes[i].latest.document;
        document->body = call_keep(call, &self->writes[i].latest.body);
        if (document->body.size == 0 && !record_find(changed, document->name))
            continue;
        record_set_document(changed, call_host_of(call)->memory, document);
        result->has_changes = true;
    }
    if (self->has_changed_wallet)
        write_wallet(call, changed);

    if (!record_is_within_limits(changed))
        um_fail(call, CODE_TOO_LARGE, "A %s may store at most %d documents and %d bytes",
                call_input_of(call)->target.name.size > 0 ? "record" : "player",
                LIMIT_PLAYER_DOCUMENTS, LIMIT_PLAYER_BYTES);
}
