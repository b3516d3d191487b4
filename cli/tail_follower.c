#include "cli/tail_follower.h"

#include <stdlib.h>
#include <xxhash.h>

#include "cli/console.h"
#include "cli/tail_files.h"
#include "core/disk.h"
#include "engine/stream/shape.h"

#define WINDOW_BYTES 1024
#define MAX_LINES 10000

/* A place in one file. */
typedef struct {
    json_int_t inode, offset;
    json_int_t head, tail; /* hashes of its first bytes, and of those before the offset */
    json_int_t modified;   /* the file's time when it was last read */
    int mid_line;          /* of one that is too long */
} Mark;

struct Follower {
    char *path;
    LogCharset charset;
    int64_t settle; /* nanoseconds */
    Mark current;   /* with an offset of 0, it stands for whichever file follows `previous` */
    Mark previous;  /* the end of the file before; what was last written earlier has been read */
    json_t *ties;   /* the inodes of the files that have been read, and have its very time */
    LogFile *file;  /* of `current`, open; or NULL */
    GString *head, *tail; /* what the last call of `holds` read */
};

#define MARK_FORMAT "{s:I, s:I, s:I, s:I, s:I, s:b}"

static json_t *mark_to_json(const Mark *mark)
{
    return json_pack(MARK_FORMAT, "inode", mark->inode, "offset", mark->offset, "head", mark->head,
                     "tail", mark->tail, "modified", mark->modified, "mid_line", mark->mid_line);
}

static void mark_from_json(Mark *mark, json_t *json)
{
    json_unpack(json, MARK_FORMAT, "inode", &mark->inode, "offset", &mark->offset, "head",
                &mark->head, "tail", &mark->tail, "modified", &mark->modified, "mid_line",
                &mark->mid_line);
}

json_t *follower_place(const Follower *log)
{
    return json_pack("{s:o, s:o, s:o}", "current", mark_to_json(&log->current), "previous",
                     mark_to_json(&log->previous), "ties", json_deep_copy(log->ties));
}

static void pass_file(Follower *log, Mark end)
{
    if (end.modified > log->previous.modified)
        json_array_clear(log->ties);
    end.modified = MAX(end.modified, log->previous.modified);
    json_array_append_new(log->ties, json_integer(end.inode));
    log->previous = end;
    log->current = (Mark){0};
    g_clear_pointer(&log->file, log_file_free);
}

/* Takes the rotated files that were last written by then as read. */
static void pass_files_until(Follower *log, int64_t modified)
{
    g_autoptr(GPtrArray) files = log_files_rotated(log->path);

    for (guint i = 0; i < files->len; i++) {
        const LogFile *file = files->pdata[i];

        if (file->modified <= modified)
            pass_file(log, (Mark){.inode = file->inode, .modified = file->modified});
    }
}

Follower *follower_new(const char *path, const json_t *place, int settle_ms, LogCharset charset)
{
    Follower *log = g_new(Follower, 1);

    *log = (Follower){.path = g_strdup(path),
                      .charset = charset,
                      .settle = settle_ms * INT64_C(1000000),
                      .ties = json_array(),
                      .head = g_string_new(NULL),
                      .tail = g_string_new(NULL)};
    mark_from_json(&log->current, json_object_get(place, "current"));
    mark_from_json(&log->previous, json_object_get(place, "previous"));
    json_array_extend(log->ties, json_object_get(place, "ties"));
    if (!place)
        pass_files_until(log, INT64_MAX);
    return log;
}

void follower_free(Follower *log)
{
    if (!log)
        return;
    log_file_free(log->file);
    json_decref(log->ties);
    g_string_free(log->head, TRUE);
    g_string_free(log->tail, TRUE);
    g_free(log->path);
    g_free(log);
}

static json_int_t hash_of(const GString *window)
{
    return (json_int_t)XXH3_64bits(window->str, window->len);
}

static bool read_range(const LogFile *file, int64_t offset, size_t size, GString *out)
{
    gssize count = disk_read(file->descriptor, offset, g_string_set_size(out, size)->str, size);

    g_string_truncate(out, (size_t)MAX(count, 0));
    return count >= 0;
}

/* Whether the open file has the bytes that led to the mark. */
static bool holds(Follower *log, const LogFile *file, const Mark *mark)
{
    size_t size = (size_t)MIN(mark->offset, WINDOW_BYTES);

    read_range(file, 0, size, log->head);
    read_range(file, mark->offset - (int64_t)size, size, log->tail);
    return size == 0 || (hash_of(log->head) == mark->head && hash_of(log->tail) == mark->tail);
}

static void advance(Follower *log, const char *data, size_t size)
{
    size_t last = MIN(size, WINDOW_BYTES);

    g_string_append_len(log->head, data, (gssize)MIN(size, WINDOW_BYTES - log->head->len));
    g_string_append_len(log->tail, data + size - last, (gssize)last);
    g_string_erase(log->tail, 0, (gssize)(log->tail->len - MIN(log->tail->len, WINDOW_BYTES)));
    log->current.offset += (json_int_t)size;
    log->current.head = hash_of(log->head);
    log->current.tail = hash_of(log->tail);
}

static bool is_quiet(const Follower *log, const LogFile *file)
{
    return llabs(g_get_real_time() * 1000 - file->modified) >= log->settle;
}

static bool has_been_read(const Follower *log, const LogFile *file)
{
    size_t index;
    json_t *inode;

    if (file->modified != log->previous.modified)
        return file->modified < log->previous.modified;
    json_array_foreach (log->ties, index, inode)
        if (json_integer_value(inode) == file->inode)
            return true;
    return false;
}

/* The oldest rotated file that is yet to be read, but for the open one; or NULL. */
static LogFile *next_rotated(const Follower *log)
{
    g_autoptr(GPtrArray) files = log_files_rotated(log->path);

    for (guint i = 0; i < files->len; i++) {
        const LogFile *file = files->pdata[i];

        if (file->size > 0 && !has_been_read(log, file) &&
            !(log->file && log->file->inode == file->inode))
            return g_ptr_array_steal_index(files, i);
    }
    return NULL;
}

static bool live_has_bytes(const Follower *log)
{
    g_autoptr(LogFile) live = log_file_find(log->path);

    return live && live->size > 0;
}

/* Gives READ_LINES if there may be some. */
static LogRead open_next(Follower *log, GError **error)
{
    g_autoptr(LogFile) file = next_rotated(log);

    /* It may be a copy in the making, of lines that the log still has. */
    if (file && !is_quiet(log, file) && live_has_bytes(log))
        return READ_SETTLING;
    file = file ?: log_file_find(log->path);
    if (!file)
        return READ_NOTHING;
    if (!log_file_open(file, error))
        return READ_FAILED;

    /* The file that was just left may have been written to again, or compressed. */
    if ((file->compressed || file->inode == log->previous.inode) &&
        !g_str_equal(file->path, log->path) && holds(log, file, &log->previous))
        log->current = log->previous;
    log->file = g_steal_pointer(&file);
    return READ_LINES;
}

/* Looks at the file with the mark's inode, then at what was written since, then at the log. */
static LogRead reopen(Follower *log, GError **error)
{
    g_autoptr(GPtrArray) files = log_files_rotated(log->path);
    LogFile *live = log_file_find(log->path);

    if (live)
        g_ptr_array_add(files, live);
    for (guint i = 0; i < 2 * files->len; i++) {
        LogFile *file = files->pdata[i % files->len];
        bool same_inode = file->inode == log->current.inode;
        /* A compressor may keep only the seconds of a file's time. */
        bool too_old = file->modified < log->current.modified - INT64_C(1000000000);

        if (same_inode != (i < files->len) || (!same_inode && too_old))
            continue;
        if (!log_file_open(file, error))
            return READ_FAILED;
        if (holds(log, file, &log->current)) {
            log->file = g_ptr_array_steal_index(files, i % files->len);
            return READ_LINES;
        }
    }
    console_warn("the file that %s was at byte %" JSON_INTEGER_FORMAT " is gone, with any lines "
                 "after that byte; going on with the next",
                 log->path, log->current.offset);

    /* A copy that was made before the last lines came has nothing new. */
    Mark lost = log->current;
    pass_files_until(log, lost.modified);
    pass_file(log, lost);
    return open_next(log, error);
}

static LogRead take_lines(Follower *log, GString *text, bool file_is_over)
{
    bool at_start = log->current.offset == 0, continued = log->current.mid_line;
    g_autoptr(GString) start = g_string_new_len(log->head->str, (gssize)MIN(log->head->len, 4));
    g_string_append_len(start, text->str, (gssize)MIN(text->len, 4));
    LogCharset charset = log_charset_of_file(&log->charset, (Slice){start->str, start->len});
    size_t skipped = 0;

    /* A writer that does not append leaves a hole where its file was truncated. */
    while (!continued && skipped < text->len && text->str[skipped] == '\0')
        skipped++;
    skipped = at_start && charset.mark_size ? charset.mark_size : skipped - skipped % charset.unit;
    if (skipped > 0) {
        advance(log, text->str, skipped);
        g_string_truncate(text, 0);
        return READ_LINES;
    }

    size_t size = log_charset_measure_lines(&charset, (Slice){text->str, text->len},
                                            continued ? 1 : MAX_LINES);
    log->current.mid_line = size == 0 && (continued || text->len == STREAM_RECORD_BYTES);
    if (size == 0 && (log->current.mid_line || file_is_over))
        size = text->len - (file_is_over ? 0 : text->len % charset.unit);

    bool overlong = continued || log->current.mid_line;
    g_autoptr(GString) decoded = charset.name && size > 0 && !overlong
                                     ? log_charset_decode(&charset, text->str, &size)
                                     : NULL;
    advance(log, text->str, size);
    g_string_truncate(text, size);
    if (size == 0)
        return READ_NOTHING;
    if (overlong || (charset.name && !decoded))
        return overlong ? READ_OVERLONG : READ_GARBLED;
    if (decoded)
        g_string_append_len(g_string_truncate(text, 0), decoded->str, (gssize)decoded->len);
    if (text->len == 0 || text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
    return READ_LINES;
}

/* Gives READ_LINES with no text to be called again. */
static LogRead read_open_file(Follower *log, GString *text, GError **error)
{
    LogFile *file = log->file;
    g_autoptr(LogFile) live = log_file_find(log->path);
    bool rotated = !live || live->inode != file->inode || file->compressed;
    g_autoptr(LogFile) later = rotated ? next_rotated(log) : NULL;
    bool replaced = rotated && (later || live_has_bytes(log));

    log_file_refresh(file);
    bool over = replaced && is_quiet(log, file);
    if (!read_range(file, log->current.offset, STREAM_RECORD_BYTES, text)) {
        disk_fail("read", file->path, error);
        return READ_FAILED;
    }
    log_file_refresh(file);

    /* Only what is checked after the read shows that the text follows the place. */
    g_autoptr(LogFile) earlier = !rotated && log->current.offset == 0 ? next_rotated(log) : NULL;
    if (earlier || !holds(log, file, &log->current)) {
        g_clear_pointer(&log->file, log_file_free);
        g_string_truncate(text, 0);
        return READ_LINES;
    }
    log->current.inode = file->inode;
    log->current.modified = file->modified;

    LogRead result = take_lines(log, text, over);
    if (result != READ_NOTHING || !replaced)
        return result;
    if (over)
        pass_file(log, log->current);
    return over ? READ_LINES : READ_SETTLING;
}

LogRead follower_read(Follower *log, GString *text, GError **error)
{
    LogRead result = READ_LINES;

    for (g_string_truncate(text, 0); result == READ_LINES && text->len == 0;) {
        g_autoptr(GError) cause = NULL;

        if (log->file)
            result = read_open_file(log, text, &cause);
        else
            result = (log->current.offset > 0 ? reopen : open_next)(log, &cause);
        if (cause && error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error))
            result = READ_SETTLING;
    }
    return result;
}
