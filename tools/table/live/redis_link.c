#include "table/live/redis_link.h"

#include <stdlib.h>
#include <sys/time.h>

#include "table/base/number_text.h"
#include "table/base/os.h"
#include "table/live/records.h"

#define SCHEME "redis://"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum { USUAL_PORT = 6379, LAST_PORT = 65535, CONNECT_SECONDS = 10, SILENCE_SECONDS = 60, POLL_MILLISECONDS = 100 };

typedef struct {
    char host[256];
    int port;
    const char *table;
} redis_address;

/* Returns where the host ends, or NULL. */
static const char *take_host(const char *at, redis_address *address)
{
    bool bracketed = *at == '[';
    at += bracketed;
    size_t size = strspn(at, bracketed ? HOST_CHARACTERS ":%" : HOST_CHARACTERS);
    if (!size || size >= sizeof address->host || (bracketed && at[size] != ']'))
        return NULL;
    memcpy(address->host, at, size);
    address->host[size] = '\0';
    return at + size + bracketed;
}

/* No message here repeats the address: any part of a wrong one may be a password. */
static larder_status parse_address(const char *text, redis_address *address, larder_error *error)
{
    if (!starts_with(text, SCHEME))
        return fail(error, LARDER_BAD_CALL,
                    "rediss:// asks for TLS, which larder does not speak, so nothing was sent\n"
                    "Run a TLS tunnel, such as stunnel, and give its local end as redis://HOST:PORT/NAME.");
    if (strpbrk(text, "@?"))
        return fail(error, LARDER_BAD_CALL,
                    "a Redis address may not hold a user, a password or parameters, since others can see it\n"
                    "Write redis://HOST:PORT/NAME, and put the password in LARDER_REDIS_PASSWORD.");
    const char *at = take_host(text + strlen(SCHEME), address);
    long port = USUAL_PORT;
    if (at && *at == ':') {
        port = strtol(at + 1, NULL, 10);
        at += 1 + strspn(at + 1, "0123456789");
    }
    if (!at || port < 1 || port > LAST_PORT || at[0] != '/' || !at[1])
        return fail(error, LARDER_BAD_CALL,
                    "a Redis table is written redis://HOST:PORT/NAME, as in redis://localhost:6379/products");
    address->port = (int)port;
    address->table = at + 1;
    return LARDER_OK;
}

static larder_status lost(redis_link *self, const char *cause, larder_error *error)
{
    self->broken = true;
    if (self->context->err == REDIS_ERR_OOM)
        return fail_memory(error);
    return fail(error, LARDER_SYSTEM, "lost the connection to %s: %s", self->name, cause);
}

static larder_status log_in(redis_link *self, larder_error *error)
{
    const char *password = getenv("LARDER_REDIS_PASSWORD");
    const char *user = getenv("LARDER_REDIS_USER");
    bool has_user = user && *user;
    if (!password || !*password)
        return LARDER_OK;
    redis_command(self, "AUTH", 1 + has_user);
    if (has_user)
        redis_argument(self, text_of(user));
    redis_argument(self, text_of(password));
    larder_status status = redis_finish(self, NULL, error);
    /* The server's own words are left out, since some repeat a command's arguments. */
    if (status == LARDER_SYSTEM && !self->broken)
        return fail(error, status,
                    "%s did not accept the password: correct LARDER_REDIS_PASSWORD, or unset it if the "
                    "server has none",
                    self->name);
    return status;
}

larder_status redis_connect(redis_link *self, const char *text, cancel_check cancel, larder_error *error)
{
    redis_address address;
    larder_status status = parse_address(text, &address, error);
    if (status)
        return status;
    *self = (redis_link){.name = text, .table = address.table, .cancel = cancel};
    self->context = redisConnectWithTimeout(address.host, address.port, (struct timeval){.tv_sec = CONNECT_SECONDS});
    if (!self->context)
        return fail_memory(error);
    if (self->context->err || redisSetTimeout(self->context, (struct timeval){.tv_sec = SILENCE_SECONDS}) != REDIS_OK)
        return fail(error, LARDER_SYSTEM, "cannot connect to %s: %s", text, self->context->errstr);
    return log_in(self, error);
}

void redis_close(redis_link *self)
{
    if (self->context)
        redisFree(self->context);
    buffer_release(&self->queued);
}

/* hiredis's own formatter costs more for each argument than the server takes to answer it. */
static void append_length(buffer *out, char type, size_t length)
{
    char text[1 + NUMBER_ROOM];
    text[0] = type;
    buffer_append(out, text, (size_t)(stpcpy(write_unsigned(text + 1, length), "\r\n") - text));
}

void redis_argument(redis_link *self, larder_text argument)
{
    append_length(&self->queued, '$', argument.size);
    buffer_append(&self->queued, argument.data, argument.size);
    buffer_append(&self->queued, "\r\n", 2);
}

void redis_command(redis_link *self, const char *name, size_t count)
{
    append_length(&self->queued, '*', count + 1);
    redis_argument(self, text_of(name));
    self->awaited++;
}

static larder_status send_queued(redis_link *self, larder_error *error)
{
    if (self->broken)
        return lost(self, "an earlier request failed", error);
    if (self->queued.failed ||
        redisAppendFormattedCommand(self->context, self->queued.data, self->queued.size) != REDIS_OK)
        return fail_memory(error);
    self->queued.size = 0;
    for (int done = 0; !done;)
        if (redisBufferWrite(self->context, &done) != REDIS_OK)
            return lost(self, self->context->errstr, error);
    return LARDER_OK;
}

static larder_status receive(redis_link *self, redisReply **reply, larder_error *error)
{
    os_file socket = {.descriptor = self->context->fd};
    for (int waited = 0; waited < SILENCE_SECONDS * 1000;) {
        if (redisGetReplyFromReader(self->context, (void **)reply) != REDIS_OK)
            return lost(self, "it does not answer as Redis does", error);
        if (*reply)
            return LARDER_OK;
        if (os_readable(&socket, POLL_MILLISECONDS)) {
            if (redisBufferRead(self->context) != REDIS_OK)
                return lost(self, self->context->errstr, error);
            waited = 0;
        } else if (is_cancelled(self->cancel))
            return fail_cancelled(error);
        else
            waited += POLL_MILLISECONDS;
    }
    return lost(self, "it has been silent for a minute", error);
}

/* The reply of EXEC holds those of its commands. */
static larder_status check_reply(const redis_link *self, const redisReply *reply, larder_error *error)
{
    for (size_t i = 0; reply->type == REDIS_REPLY_ARRAY && i < reply->elements; i++)
        if (reply->element[i]->type == REDIS_REPLY_ERROR)
            reply = reply->element[i];
    if (reply->type != REDIS_REPLY_ERROR)
        return LARDER_OK;
    if (starts_with(reply->str, "NOAUTH"))
        return fail(error, LARDER_SYSTEM, "%s needs a password: put it in LARDER_REDIS_PASSWORD", self->name);
    return fail(error, LARDER_SYSTEM, "the server of %s refused: %s", self->name, show_string(reply->str).text);
}

larder_status redis_finish(redis_link *self, redisReply **reply, larder_error *error)
{
    redisReply *last = NULL;
    larder_status refusal = LARDER_OK;
    larder_status status = self->awaited ? send_queued(self, error) : LARDER_OK;
    for (; !status && self->awaited; self->awaited--) {
        freeReplyObject(last);
        last = NULL;
        status = receive(self, &last, refusal ? &(larder_error){0} : error);
        if (!status && !refusal)
            refusal = check_reply(self, last, error);
    }
    self->broken |= status != LARDER_OK; /* a reply that came late would be taken for the next command's */
    status = refusal ? refusal : status;
    if (!status && reply)
        *reply = last;
    else
        freeReplyObject(last);
    return status;
}

larder_status redis_unexpected(const redis_link *self, larder_error *error)
{
    return fail(error, LARDER_SYSTEM, "the server of %s does not answer as Redis does", self->name);
}
