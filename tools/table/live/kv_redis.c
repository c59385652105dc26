/*
 * redis://HOST:PORT/NAME. A table is one hash, so a server that evicts takes all of it or nothing, and one command
 * reads any number of its entries from one moment. Changes use WATCH: a process that is killed can spoil none.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "table/base/os.h"
#include "table/live/kv.h"
#include "table/live/records.h"
#include "table/live/redis_link.h"

#define DRAFT_SECONDS "600" /* after its last write: what a killed build leaves goes by itself */
#define SCAN_STEP "10000"

enum { WRITES_IN_COMMAND = 4096, DRAFT_STEP_BYTES = 1 << 20 };
enum { PATIENCE = 2, TURN_SLACK_MILLISECONDS = 250, FIRST_PAUSE_NANOSECONDS = 200000, PAUSE_DOUBLINGS = 7 };

typedef struct {
    kv base;
    redis_link link;
    buffer key;
    buffer draft; /* the key that a replacement fills */
    buffer turn;  /* the key that asks other writers to wait */
    bool has_turn;
    enum { USUAL, SCANNING_AT_ONCE, REPLACING } doing;
    buffer writes; /* kv_entry: not yet sent */
    arena write_memory;
    size_t write_bytes;
    uint64_t drafted;
} redis_kv;

static void command_on(redis_kv *self, const char *name, const buffer *key, size_t count)
{
    redis_command(&self->link, name, count + 1);
    redis_argument(&self->link, buffer_text(key));
}

static larder_text text_in(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_STRING ? (larder_text){reply->str, (size_t)reply->len} : (larder_text){0};
}

static larder_status read_values(kv *base, const larder_text *names, size_t count, larder_text *values, arena *memory,
                                 larder_error *error)
{
    redis_kv *self = (redis_kv *)base;
    command_on(self, "HMGET", &self->key, count);
    for (size_t i = 0; i < count; i++)
        redis_argument(&self->link, names[i]);
    redisReply *reply;
    larder_status status = redis_finish(&self->link, &reply, error);
    if (status)
        return status;
    bool sound = reply->type == REDIS_REPLY_ARRAY && reply->elements == count;
    for (size_t i = 0; sound && i < count; i++) {
        values[i] = text_in(reply->element[i]);
        if (values[i].data)
            values[i].data = arena_copy(memory, values[i]);
        else
            sound = reply->element[i]->type == REDIS_REPLY_NIL;
    }
    freeReplyObject(reply);
    if (!sound)
        return redis_unexpected(&self->link, error);
    return memory->failed ? fail_memory(error) : LARDER_OK;
}

/* Ends a transaction. `*won` is false if a watched key had changed, and then none of it was done. */
static larder_status execute(redis_kv *self, bool *won, larder_error *error)
{
    redisReply *reply;
    redis_command(&self->link, "EXEC", 0);
    larder_status status = redis_finish(&self->link, &reply, error);
    if (status)
        return status;
    *won = reply->type == REDIS_REPLY_ARRAY;
    bool sound = *won || reply->type == REDIS_REPLY_NIL;
    freeReplyObject(reply);
    return sound ? LARDER_OK : redis_unexpected(&self->link, error);
}

static larder_status take_pairs(redis_kv *self, const redisReply *pairs, char first, buffer *entries, arena *memory,
                                larder_error *error)
{
    if (pairs->type != REDIS_REPLY_ARRAY || pairs->elements % 2)
        return redis_unexpected(&self->link, error);
    for (size_t i = 0; i < pairs->elements; i += 2) {
        kv_entry entry = {text_in(pairs->element[i]), text_in(pairs->element[i + 1])};
        if (entry.name.size && entry.name.data[0] == first)
            kv_entry_append(entries, entry, memory);
    }
    return entries->failed || memory->failed ? fail_memory(error) : LARDER_OK;
}

static larder_status scan_at_once(redis_kv *self, kv_scan *scan, buffer *entries, arena *memory, larder_error *error)
{
    redisReply *reply;
    command_on(self, "HGETALL", &self->key, 0);
    larder_status status = redis_finish(&self->link, &reply, error);
    if (status)
        return status;
    status = take_pairs(self, reply, scan->first, entries, memory, error);
    scan->is_done = true;
    freeReplyObject(reply);
    return status;
}

static larder_status step(kv *base, kv_scan *scan, buffer *entries, arena *memory, larder_error *error)
{
    redis_kv *self = (redis_kv *)base;
    entries->size = 0;
    if (self->doing == SCANNING_AT_ONCE)
        return scan_at_once(self, scan, entries, memory, error);
    command_on(self, "HSCAN", &self->key, 5);
    larder_text position = scan->position.size ? buffer_text(&scan->position) : text_of("0");
    larder_text arguments[] = {
        position, text_of("MATCH"), {(char[]){scan->first, '*'}, 2}, text_of("COUNT"), text_of(SCAN_STEP)};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        redis_argument(&self->link, arguments[i]);
    redisReply *reply;
    larder_status status = redis_finish(&self->link, &reply, error);
    if (status)
        return status;
    if (reply->type == REDIS_REPLY_ARRAY && reply->elements == 2 && text_in(reply->element[0]).size) {
        position = text_in(reply->element[0]);
        scan->is_done = text_equal(position, text_of("0"));
        scan->position.size = 0;
        buffer_append(&scan->position, position.data, position.size);
        status = take_pairs(self, reply->element[1], scan->first, entries, memory, error);
    } else
        status = redis_unexpected(&self->link, error);
    freeReplyObject(reply);
    return !status && scan->position.failed ? fail_memory(error) : status;
}

static void drop_writes(redis_kv *self)
{
    self->writes.size = self->write_bytes = 0;
    arena_reset(&self->write_memory);
}

static void queue_writes(redis_kv *self, const buffer *key)
{
    const kv_entry *writes = (const kv_entry *)(const void *)self->writes.data;
    size_t count = self->writes.size / sizeof *writes;
    for (size_t start = 0, end = 0; start < count; start = end) {
        bool deletes = !writes[start].value.data;
        while (end < count && end - start < WRITES_IN_COMMAND && deletes == !writes[end].value.data)
            end++;
        command_on(self, deletes ? "HDEL" : "HSET", key, (end - start) * (deletes ? 1 : 2));
        for (size_t i = start; i < end; i++) {
            redis_argument(&self->link, writes[i].name);
            if (!deletes)
                redis_argument(&self->link, writes[i].value);
        }
    }
    drop_writes(self);
}

static larder_status extend_draft(redis_kv *self, larder_error *error)
{
    bool won;
    self->drafted += self->writes.size / sizeof(kv_entry);
    redis_command(&self->link, "MULTI", 0);
    queue_writes(self, &self->draft);
    command_on(self, "EXPIRE", &self->draft, 1);
    redis_argument(&self->link, text_of(DRAFT_SECONDS));
    return execute(self, &won, error);
}

static larder_status write_value(kv *base, larder_text name, larder_text value, larder_error *error)
{
    redis_kv *self = (redis_kv *)base;
    kv_entry entry = {{arena_copy(&self->write_memory, name), name.size},
                      {value.data ? arena_copy(&self->write_memory, value) : NULL, value.size}};
    buffer_append(&self->writes, &entry, sizeof entry);
    if (self->writes.failed || self->write_memory.failed)
        return fail_memory(error);
    self->write_bytes += name.size + value.size;
    return self->doing == REPLACING && self->write_bytes > DRAFT_STEP_BYTES ? extend_draft(self, error) : LARDER_OK;
}

/* A failure counts only if the table stood still: otherwise work may have read parts of two states. */
static larder_status try_work(redis_kv *self, kv_work work, void *context, bool *won, larder_error *error)
{
    drop_writes(self);
    command_on(self, "WATCH", &self->key, 0);
    larder_status status = work(context, error);
    redis_command(&self->link, "MULTI", 0);
    if (status)
        return execute(self, won, &(larder_error){0}) || *won ? status : LARDER_OK;
    bool writes = self->writes.size > 0;
    queue_writes(self, &self->key);
    status = execute(self, won, error);
    if (writes && self->link.broken)
        error_append(error, "\nThe change was made either wholly or not at all; it is safe to run it again.");
    return status;
}

/* Steps let the server serve others meanwhile. Only if one of them writes is the table read in a single command. */
static larder_status view_state(kv *base, kv_work work, void *context, larder_error *error)
{
    redis_kv *self = (redis_kv *)base;
    bool undisturbed = false;
    larder_status status = try_work(self, work, context, &undisturbed, error);
    if (status || undisturbed)
        return status;
    self->doing = SCANNING_AT_ONCE;
    status = work(context, error);
    self->doing = USUAL;
    return status;
}

/*
 * A long change would lose to short ones for ever, so one that keeps losing asks the others to wait. That is only a
 * courtesy, which expires: WATCH still decides. `*may_try` is false while another has asked.
 */
static larder_status check_turn(redis_kv *self, int64_t wanted_milliseconds, bool *may_try, larder_error *error)
{
    char time[24];
    snprintf(time, sizeof time, "%" PRId64, wanted_milliseconds);
    larder_text claim[] = {text_of("1"), text_of("PX"), text_of(time), text_of("NX")};
    size_t count = wanted_milliseconds ? COUNT_OF(claim) - self->has_turn : 0;
    command_on(self, count ? "SET" : "GET", &self->turn, count);
    for (size_t i = 0; i < count; i++)
        redis_argument(&self->link, claim[i]);
    redisReply *reply;
    larder_status status = redis_finish(&self->link, &reply, error);
    if (status)
        return status;
    *may_try = (reply->type == REDIS_REPLY_NIL) == !count;
    self->has_turn = count && *may_try;
    freeReplyObject(reply);
    return LARDER_OK;
}

/* For a random time, so that those who lost together do not all come back together. */
static larder_status back_off(const redis_kv *self, unsigned rounds, larder_error *error)
{
    uint64_t chance = 0;
    uint64_t longest = (uint64_t)FIRST_PAUSE_NANOSECONDS << (rounds < PAUSE_DOUBLINGS ? rounds : PAUSE_DOUBLINGS);
    larder_status status = os_random(&chance, error);
    os_pause((long)(chance % longest));
    return !status && is_cancelled(self->link.cancel) ? fail_cancelled(error) : status;
}

/* A failure here only leaves the key to expire. */
static void discard_key(redis_kv *self, const buffer *key)
{
    command_on(self, "UNLINK", key, 0);
    (void)redis_finish(&self->link, NULL, &(larder_error){0});
}

static larder_status change(kv *base, kv_work work, void *context, larder_error *error)
{
    redis_kv *self = (redis_kv *)base;
    larder_status status = LARDER_OK;
    int64_t needed = 0;
    bool won = false;
    for (unsigned rounds = 0; !status && !won; rounds++) {
        bool may_try = false;
        status = check_turn(self, rounds >= PATIENCE ? TURN_SLACK_MILLISECONDS + 2 * needed : 0, &may_try, error);
        if (!status && may_try) {
            int64_t start = os_milliseconds();
            status = try_work(self, work, context, &won, error);
            needed = os_milliseconds() - start;
        }
        if (!status && !won && !self->has_turn)
            status = back_off(self, rounds, error);
    }
    if (self->has_turn)
        discard_key(self, &self->turn);
    self->has_turn = false;
    return status;
}

static larder_status swap_in_draft(redis_kv *self, larder_error *error)
{
    redisReply *size;
    command_on(self, "WATCH", &self->draft, 0);
    command_on(self, "HLEN", &self->draft, 0);
    larder_status status = redis_finish(&self->link, &size, error);
    if (status)
        return status;
    bool whole = size->type == REDIS_REPLY_INTEGER && (uint64_t)size->integer == self->drafted;
    freeReplyObject(size);
    if (whole) {
        redis_command(&self->link, "MULTI", 0);
        command_on(self, "UNLINK", &self->key, 0); /* RENAME would make everyone wait while it freed the old table */
        command_on(self, "RENAME", &self->draft, 1);
        redis_argument(&self->link, buffer_text(&self->key));
        command_on(self, "PERSIST", &self->key, 0);
        status = execute(self, &whole, error);
    }
    if (!status && !whole)
        return fail(error, LARDER_SYSTEM,
                    "the server evicted the new rows of %s before they were complete: raise its "
                    "maxmemory, which must hold the old table and the new",
                    self->link.name);
    return status;
}

static larder_status replace(kv *base, size_t size, kv_work work, void *context, larder_error *error)
{
    (void)size;
    redis_kv *self = (redis_kv *)base;
    uint64_t chance = 0;
    larder_status status = os_random(&chance, error);
    self->draft.size = 0;
    buffer_printf(&self->draft, "larder-draft:{%s}:%016" PRIx64, self->link.table, chance);
    if (status || self->draft.failed)
        return status ? status : fail_memory(error);
    self->drafted = 0;
    self->doing = REPLACING;
    status = work(context, error);
    self->doing = USUAL;
    status = status ? status : extend_draft(self, error);
    status = status ? status : swap_in_draft(self, error);
    if (status)
        discard_key(self, &self->draft);
    return status;
}

static void close_kv(kv *base)
{
    redis_kv *self = (redis_kv *)base;
    redis_close(&self->link);
    buffer_release(&self->key);
    buffer_release(&self->draft);
    buffer_release(&self->turn);
    buffer_release(&self->writes);
    arena_release(&self->write_memory);
    free(self);
}

larder_status kv_open_redis(const char *text, cancel_check cancel, kv **opened, larder_error *error)
{
    static const kv_ops ops = {read_values, step, view_state, change, replace, write_value, close_kv};
    redis_kv *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base.ops = &ops;
    *opened = &self->base;
    larder_status status = redis_connect(&self->link, text, cancel, error);
    if (status)
        return status;
    buffer_printf(&self->key, "larder:{%s}", self->link.table);
    buffer_printf(&self->turn, "larder-turn:{%s}", self->link.table);
    return self->key.failed || self->turn.failed ? fail_memory(error) : LARDER_OK;
}
