/* tail: sends a log's lines to a stream, each once.
 *
 * A batch is saved, with its number and the place after it, before it is sent. So after a crash the
 * same batch goes again under the same number, whatever has become of the log. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/interrupt.h"
#include "cli/request.h"
#include "cli/service_client.h"
#include "cli/tail_follower.h"
#include "core/disk.h"
#include "engine/config/config.h"
#include "wire/compression_stream.h"

#define SAVED_VERSION 1
#define LOOK_EVERY_MS 200
#define LAST_RETRY_MS 5000
#define ONCE_PATIENCE (30 * G_TIME_SPAN_SECOND)

typedef struct {
    const Arguments *arguments;
    const Cancel *cancel;
    ServiceClient *client;
    char *route;
    char *saved_path, *rejects_path;
    int rejects; /* its lock keeps a second tail away */
    Follower *log;
    char *sender;
    json_int_t sequence; /* of the batch */
    GString *batch;      /* not yet acknowledged */
    int64_t sent, set_aside;
} Tail;

static void tail_clear(Tail *tail)
{
    service_client_free(tail->client);
    follower_free(tail->log);
    if (tail->rejects >= 0)
        close(tail->rejects);
    g_string_free(tail->batch, TRUE);
    g_free(tail->route);
    g_free(tail->saved_path);
    g_free(tail->rejects_path);
    g_free(tail->sender);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tail, tail_clear)

/* A line of JSON, and then the batch. */
static bool save(const Tail *tail, GError **error)
{
    g_autoptr(json_t) saved =
        json_pack("{s:i, s:s, s:I, s:o}", "version", SAVED_VERSION, "sender", tail->sender,
                  "sequence", tail->sequence, "place", follower_place(tail->log));
    g_autofree char *line = json_dumps(saved, JSON_COMPACT);
    g_autoptr(GString) text = g_string_append_c(g_string_new(line), '\n');

    g_string_append_len(text, tail->batch->str, (gssize)tail->batch->len);
    return disk_replace(tail->saved_path, text->str, text->len, error);
}

static bool load(Tail *tail, const char *path, int settle_ms, GError **error)
{
    g_autofree char *text = NULL;
    gsize size;
    LogCharset charset;

    if (!log_charset_named(argument(tail->arguments, "encoding"), &charset, error))
        return false;
    if (!g_file_test(tail->saved_path, G_FILE_TEST_EXISTS)) {
        tail->sender = g_uuid_string_random();
        tail->log = follower_new(path, NULL, settle_ms, charset);
        return save(tail, error);
    }
    if (!g_file_get_contents(tail->saved_path, &text, &size, error))
        return false;

    const char *end = strchr(text, '\n');
    g_autoptr(json_t) saved = end ? json_loadb(text, (size_t)(end - text), 0, NULL) : NULL;
    if (!end || json_get_integer(saved, "version", 0) != SAVED_VERSION)
        return fail(error, LADLE_ERROR_DATA,
                    "%s is damaged, or has another format version than %d; delete it to send the "
                    "log from its start",
                    tail->saved_path, SAVED_VERSION);
    tail->sender = g_strdup(json_get_string(saved, "sender", ""));
    tail->sequence = json_get_integer(saved, "sequence", 0);
    tail->log = follower_new(path, json_object_get(saved, "place"), settle_ms, charset);
    g_string_append_len(tail->batch, end + 1, text + size - end - 1);
    return true;
}

/* The same log however it is spelled; but a link to the present file is followed anew each time. */
static char *absolute_path(const char *typed, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(typed);
    g_autofree char *name = g_path_get_basename(typed);
    g_autofree char *real = realpath(directory, NULL);

    if (!real)
        return fail_null(error, LADLE_ERROR_NOT_FOUND, "cannot follow %s: %s", typed,
                         g_strerror(errno));
    if (g_file_test(typed, G_FILE_TEST_EXISTS) && !g_file_test(typed, G_FILE_TEST_IS_REGULAR))
        return fail_null(error, LADLE_ERROR_INVALID, "cannot follow %s: name a regular file",
                         typed);
    return g_build_filename(real, name, NULL);
}

static bool claim_state(Tail *tail, const char *path, const char *stream, GError **error)
{
    g_autoptr(Config) config = config_load(argument(tail->arguments, "config"), error);

    if (!config)
        return false;

    g_autofree char *pair = g_strconcat(stream, "\n", path, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, pair, -1);
    g_autofree char *directory =
        g_build_filename(argument(tail->arguments, "state-dir") ?: config->state_dir, "tail", NULL);
    tail->saved_path = g_strdup_printf("%s/%.16s.place", directory, hash);
    tail->rejects_path = g_strdup_printf("%s/%.16s.rejected", directory, hash);
    if (!disk_make_directory(directory, error))
        return false;
    tail->rejects = open(tail->rejects_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (tail->rejects < 0)
        return disk_fail("create", tail->rejects_path, error);
    return flock(tail->rejects, LOCK_EX | LOCK_NB) == 0 ||
           fail(error, LADLE_ERROR_CONFLICT, "another ladle tail is sending %s to %s", path,
                stream);
}

static bool set_aside(Tail *tail, const GString *lines, const char *reason, GError **error)
{
    if (!disk_write(tail->rejects, lseek(tail->rejects, 0, SEEK_END), lines->str, lines->len) ||
        fdatasync(tail->rejects) != 0)
        return disk_fail("write", tail->rejects_path, error);
    for (size_t i = 0; i < lines->len; i++)
        tail->set_aside += lines->str[i] == '\n';
    console_warn("setting lines aside in %s: %s", tail->rejects_path, reason);
    return save(tail, error);
}

/* Takes the lines with these numbers out of the batch. A bad first line can change how the others
 * are read, so then only the bad lines at the start go. */
static bool remove_lines(Tail *tail, const json_t *numbers, const char *reason, GError **error)
{
    g_autoptr(GString) bad = g_string_new(NULL);
    g_autoptr(GString) all = g_steal_pointer(&tail->batch);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    size_t index, number = 1;
    json_t *item;

    json_array_foreach (numbers, index, item)
        g_hash_table_add(listed, GSIZE_TO_POINTER(json_integer_value(item)));
    tail->batch = g_string_new(NULL);

    bool only_start = g_hash_table_contains(listed, GSIZE_TO_POINTER(1));
    for (const char *line = all->str, *end; (end = memchr(line, '\n', all->str + all->len - line));
         line = end + 1, number++) {
        bool goes = g_hash_table_contains(listed, GSIZE_TO_POINTER(number)) &&
                    !(only_start && tail->batch->len > 0);

        g_string_append_len(goes ? bad : tail->batch, line, end + 1 - line);
    }
    return bad->len > 0 ? set_aside(tail, bad, reason, error)
                        : fail(error, LADLE_ERROR_DATA, "%s", reason);
}

static bool try_batch(Tail *tail, GError **error)
{
    Slice text = {tail->batch->str, tail->batch->len};

    if (file_codec_detect("", text)->kind != CODEC_NONE) {
        g_autoptr(json_t) first = json_pack("[i]", 1);
        return remove_lines(tail, first, "one starts as a compressed file does", error);
    }

    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) problem = NULL;
    g_autoptr(json_t) parameters =
        json_pack("{s:s, s:I, s:s*}", "sender", tail->sender, "sequence", tail->sequence, "input",
                  argument(tail->arguments, "input"));
    ServiceCall call = {
        "POST",       tail->route,        .parameters = parameters, .cancel = tail->cancel,
        .text = text, .problem = &problem};
    g_autoptr(json_t) reply = service_call(tail->client, &call, &cause);

    if (json_object_get(problem, "lines"))
        return remove_lines(tail, json_object_get(problem, "lines"), cause->message, error);
    if (!reply) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    tail->sent += json_get_integer(reply, "records", 0);
    g_string_truncate(tail->batch, 0);
    return save(tail, error);
}

/* A proxy answers for a service that is away in words of its own, which have no class. */
static bool may_pass(const GError *cause)
{
    return error_is(cause, LADLE_ERROR_UNAVAILABLE) || error_is(cause, LADLE_ERROR_NO_SPACE) ||
           error_is(cause, LADLE_ERROR_FAILED) || error_is(cause, LADLE_ERROR_CANCELLED);
}

static bool send_batch(Tail *tail, GError **error)
{
    gint64 give_up_at =
        argument(tail->arguments, "once") ? g_get_monotonic_time() + ONCE_PATIENCE : G_MAXINT64;

    for (int delay = 0; tail->batch->len > 0;) {
        g_autoptr(GError) cause = NULL;

        if (try_batch(tail, &cause))
            continue;
        if (!may_pass(cause) || cancel_requested(tail->cancel) ||
            g_get_monotonic_time() > give_up_at) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (delay == 0)
            console_warn("trying again until it works: %s", cause->message);
        delay = CLAMP(delay * 2, LOOK_EVERY_MS, LAST_RETRY_MS);
        if (!cancel_sleep(tail->cancel, delay, error))
            return false;
    }
    return true;
}

static bool follow(Tail *tail, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    while (send_batch(tail, error) && cancel_check(tail->cancel, error)) {
        LogRead result = follower_read(tail->log, text, error);
        bool going = result != READ_FAILED;

        if (result == READ_NOTHING && argument(tail->arguments, "once"))
            return true;
        if (result == READ_LINES) {
            g_string_append_len(tail->batch, text->str, (gssize)text->len);
            tail->sequence++;
            going = save(tail, error);
        } else if (result == READ_OVERLONG) {
            going = set_aside(tail, text, "one is longer than 1 MiB", error);
        } else if (result == READ_GARBLED) {
            tail->set_aside += !memchr(text->str, '\n', text->len);
            going = set_aside(tail, text, "one is not in the log's character set", error);
        } else if (going) {
            going = cancel_sleep(tail->cancel, LOOK_EVERY_MS, error);
        }
        if (!going)
            break;
    }
    return false;
}

static bool tail_open(Tail *tail, GError **error)
{
    const Arguments *arguments = tail->arguments;
    const char *stream = argument(arguments, "stream");
    g_autoptr(json_t) options = request_from_flags(arguments, error);

    if (!options)
        return false;
    if (!stream || arguments->operands->len != 1)
        return fail(error, LADLE_ERROR_INVALID, "write tail FILE --stream NAME");

    g_autofree char *escaped = g_uri_escape_string(stream, NULL, FALSE);
    g_autofree char *path = absolute_path(arguments->operands->pdata[0], error);
    int settle_ms = (int)CLAMP(json_get_integer(options, "settle_seconds", 5), 0, 86400) * 1000;
    tail->route = g_strdup_printf("/streams/%s/records", escaped);
    tail->client = path ? service_client_new(arguments, error) : NULL;
    if (!tail->client || !claim_state(tail, path, stream, error) ||
        !load(tail, path, settle_ms, error))
        return false;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (tail->sequence == 0 && argument(arguments, "once"))
        return fail(error, LADLE_ERROR_NOT_FOUND, "there is no file %s", path);
    console_warn("%s does not exist at present", path);
    return true;
}

bool command_tail(const Arguments *arguments, GError **error)
{
    g_auto(Tail) tail = {arguments, interrupt_catch(), .rejects = -1, .batch = g_string_new(NULL)};
    g_autoptr(GError) cause = NULL;

    if (!tail_open(&tail, error))
        return false;
    /* A signal is the usual end. */
    if (!follow(&tail, &cause) && (argument(arguments, "once") || !cancel_requested(tail.cancel))) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    console_say("Sent %" G_GINT64_FORMAT " records.", tail.sent);
    return tail.set_aside == 0 || !argument(arguments, "once") ||
           fail(error, LADLE_ERROR_DATA,
                "%" G_GINT64_FORMAT " bad lines are in %s; the others were sent", tail.set_aside,
                tail.rejects_path);
}
