/* The frames of events, their checksums, and the place that they reach. */
#include "clients/mysql/binlog.h"

#include <libdeflate.h>

#include "clients/mysql/binlog_state.h"
#include "wire/compression_stream.h"

#define HEADER_BYTES 19
#define CHECKSUM_BYTES 4

#define FLAG_ARTIFICIAL 0x20
#define MARIADB_GTID_PREPARES_XA 0x40

const EventType binlog_event_types[256] = {
    [2] = {.kind = EVENT_QUERY},
    [3] = {.kind = EVENT_IDLE}, /* the server stopped */
    [4] = {.kind = EVENT_ROTATE},
    [5] = {.kind = EVENT_IDLE},  /* a statement's next AUTO_INCREMENT */
    [9] = {.kind = EVENT_IDLE},  /* more of the file for a LOAD DATA */
    [11] = {.kind = EVENT_IDLE}, /* that file is dropped */
    [13] = {.kind = EVENT_IDLE}, /* a statement's seed */
    [14] = {.kind = EVENT_IDLE}, /* a statement's variable */
    [15] = {.kind = EVENT_FORMAT},
    [16] = {.kind = EVENT_IDLE}, /* a commit */
    [17] = {.kind = EVENT_IDLE}, /* the start of the file for a LOAD DATA */
    [18] = {.kind = EVENT_LOAD},
    [19] = {.kind = EVENT_MAP},
    [23] = {EVENT_ROWS, {.action = ROWS_INSERT}},
    [24] = {EVENT_ROWS, {.action = ROWS_UPDATE}},
    [25] = {EVENT_ROWS, {.action = ROWS_DELETE}},
    [26] = {.kind = EVENT_INCIDENT},
    [27] = {.kind = EVENT_HEARTBEAT},
    [29] = {.kind = EVENT_IDLE}, /* the statement behind the next rows */
    [30] = {EVENT_ROWS, {ROWS_INSERT, .has_extra = true}},
    [31] = {EVENT_ROWS, {ROWS_UPDATE, .has_extra = true}},
    [32] = {EVENT_ROWS, {ROWS_DELETE, .has_extra = true}},
    [33] = {.kind = EVENT_GTID},
    [34] = {.kind = EVENT_GTID},
    [35] = {.kind = EVENT_IDLE}, /* the ids in earlier files */
    [36] = {.kind = EVENT_IDLE}, /* Group Replication's write set */
    [37] = {.kind = EVENT_IDLE}, /* and its members */
    [38] = {.kind = EVENT_XA_PREPARE},
    [39] = {EVENT_ROWS, {ROWS_UPDATE, .has_extra = true, .partial = true}},
    [40] = {.kind = EVENT_PAYLOAD},
    [41] = {.kind = EVENT_HEARTBEAT},
    [42] = {.kind = EVENT_GTID},
    [160] = {.kind = EVENT_IDLE}, /* the statement behind the next rows */
    [161] = {.kind = EVENT_IDLE}, /* a checkpoint */
    [162] = {.kind = EVENT_MARIADB_GTID},
    [163] = {.kind = EVENT_IDLE}, /* the ids in earlier files */
    [164] = {.kind = EVENT_IDLE}, /* the file is encrypted, which the server undoes */
    [165] = {.kind = EVENT_COMPRESSED_QUERY},
    [166] = {EVENT_ROWS, {ROWS_INSERT, .compressed = true}},
    [167] = {EVENT_ROWS, {ROWS_UPDATE, .compressed = true}},
    [168] = {EVENT_ROWS, {ROWS_DELETE, .compressed = true}},
    [169] = {EVENT_ROWS, {ROWS_INSERT, .has_extra = true, .compressed = true}},
    [170] = {EVENT_ROWS, {ROWS_UPDATE, .has_extra = true, .compressed = true}},
    [171] = {EVENT_ROWS, {ROWS_DELETE, .has_extra = true, .compressed = true}},
};

static uint64_t number_of(const BinlogPlace *place)
{
    const char *dot = strrchr(place->file, '.');

    return dot ? g_ascii_strtoull(dot + 1, NULL, 10) : 0;
}

int binlog_place_compare(const BinlogPlace *a, const BinlogPlace *b)
{
    bool same_file = g_str_equal(a->file, b->file);
    uint64_t first = same_file ? a->offset : number_of(a);
    uint64_t second = same_file ? b->offset : number_of(b);

    return first < second ? -1 : first > second || !same_file;
}

json_t *binlog_place_to_json(const BinlogPlace *place)
{
    return json_pack("{s:o, s:I}", "file", json_lenient_string(place->file), "offset",
                     (json_int_t)place->offset);
}

BinlogPlace binlog_place_from_json(const json_t *json)
{
    BinlogPlace place = {.offset = (uint64_t)json_get_integer(json, "offset", 0)};

    g_strlcpy(place.file, json_get_string(json, "file", ""), sizeof place.file);
    return place;
}

Binlog *binlog_new(const json_t *position, bool folds_names)
{
    Binlog *log = g_new(Binlog, 1);

    *log = (Binlog){
        binlog_rows_new(folds_names),
        binlog_place_from_json(position),
        json_get_integer(position, "created", -1),
        binlog_place_from_json(json_object_get(position, "xa_start") ?: position),
        .sql = g_string_new(NULL),
    };
    binlog_xa_begin(log, position);
    return log;
}

void binlog_free(Binlog *log)
{
    binlog_rows_free(log->rows);
    binlog_xa_end(log);
    g_string_free(log->sql, TRUE);
    g_free(log);
}

void binlog_follow(Binlog *log, const BinlogTable *table)
{
    binlog_rows_follow(log->rows, table);
}

const BinlogPlace *binlog_restart(Binlog *log)
{
    if (binlog_place_compare(&log->place, &log->from) > 0) {
        log->from = log->place;
        log->from_created = log->created;
    }
    /* A request has 32 bits for it. */
    if (log->place.offset > UINT32_MAX)
        log->place.offset = BINLOG_FIRST_OFFSET;
    log->created = -1;
    log->has_checksums = false;
    log->is_early = true;
    return &log->place;
}

const BinlogPlace *binlog_reached(const Binlog *log)
{
    return log->created < 0 ? NULL : &log->place;
}

bool binlog_flush(Binlog *log, GError **error)
{
    return binlog_rows_flush(log->rows, error);
}

json_t *binlog_position(const Binlog *log)
{
    json_t *position = binlog_place_to_json(&log->place);

    json_object_set_new(position, "created", json_integer(log->created));
    binlog_xa_save(log, position);
    return position;
}

/* One event at a time, since a transaction may be far larger than its compressed form. */
static bool take_inner_events(Binlog *log, Source *source, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);
    char header[HEADER_BYTES];
    gssize got;

    while ((got = source_fill(source, header, sizeof header, error)) == sizeof header) {
        size_t size = (size_t)load_le32(header + 9) - HEADER_BYTES;

        if (size > BINLOG_MAX_EVENT)
            return binlog_fail_damaged(error);
        for (body->len = 0; body->len < size; body->len += (size_t)got) {
            size_t part = MIN(size - body->len, (size_t)BATCH_BYTES);

            if ((got = source_fill(source, bytes_reserve(body, part), part, error)) <= 0)
                return got == 0 && binlog_fail_damaged(error);
        }
        if (!binlog_take_change(
                log, &(Event){(uint8_t)header[4], load_le16(header + 17), {body->str, size}},
                error))
            return false;
    }
    return got == 0 || (got > 0 && binlog_fail_damaged(error));
}

/* MySQL's compressed transaction: numbered fields up to a zero, and then events. */
static bool take_payload(Binlog *log, Slice body, GError **error)
{
    enum {
        FIELD_COMPRESSION = 2,
        BY_ZSTD = 0,
        BY_NOTHING = 255
    };
    Cursor cursor = cursor_over(body);
    uint64_t compression = BY_NOTHING;

    for (uint64_t field; (field = binlog_take_packed(&cursor));) {
        Cursor value = cursor_over(cursor_take(&cursor, binlog_take_packed(&cursor)));

        if (field == FIELD_COMPRESSION)
            compression = binlog_take_packed(&value);
    }
    if (cursor.failed)
        return binlog_fail_damaged(error);
    if (compression != BY_ZSTD && compression != BY_NOTHING)
        return fail(error, LADLE_ERROR_DATA, "Ladle does not know its compression");

    g_autoptr(InputFile) packed = input_file_from_memory("", cursor.at, cursor_left(&cursor));
    g_autoptr(Source) source =
        decompressing_source(file_codec_named(compression == BY_ZSTD ? "zstd" : "none"),
                             packed->open(packed, 0, packed->size, NULL));
    return take_inner_events(log, source, error);
}

static bool take_rotation(Binlog *log, Slice body, GError **error)
{
    Cursor cursor = cursor_over(body);
    BinlogPlace next = {.offset = binlog_take_number(&cursor, 8)};

    if (cursor_left(&cursor) == 0 || cursor_left(&cursor) >= sizeof next.file)
        return binlog_fail_damaged(error);
    memcpy(next.file, cursor.at, cursor_left(&cursor));
    /* The server goes on with whichever file comes next in its index. */
    if (!g_str_equal(next.file, log->place.file) && number_of(&next) != number_of(&log->place) + 1)
        return fail(error, LADLE_ERROR_NOT_FOUND, "the server lacks the file after %s",
                    log->place.file);
    log->place = next;
    log->created = -1;
    return true;
}

static bool take_format(Binlog *log, Slice whole, GError **error)
{
    enum {
        VERSION = 4,
        HEADER_SIZE_AT = 56
    };

    if (whole.size <= HEADER_BYTES + HEADER_SIZE_AT ||
        load_le16(whole.data + HEADER_BYTES) != VERSION ||
        whole.data[HEADER_BYTES + HEADER_SIZE_AT] != HEADER_BYTES)
        return fail(error, LADLE_ERROR_DATA, "Ladle does not know this version of the log");
    log->created = load_le32(whole.data);
    return log->from_created < 0 || log->from_created == log->created ||
           !g_str_equal(log->place.file, log->from.file) ||
           fail(error, LADLE_ERROR_NOT_FOUND, "the server has begun another log with the name %s",
                log->from.file);
}

static bool take_event(Binlog *log, Slice whole, GError **error)
{
    if (whole.size < HEADER_BYTES || load_le32(whole.data + 9) != whole.size)
        return binlog_fail_damaged(error);

    Event event = {(uint8_t)whole.data[4], load_le16(whole.data + 17),
                   (Slice){whole.data + HEADER_BYTES, whole.size - HEADER_BYTES}};
    EventKind kind = binlog_event_types[event.type].kind;
    uint32_t end = load_le32(whole.data + 13);

    /* A file's first event names the checksum just before its own. */
    if (kind == EVENT_FORMAT)
        log->has_checksums = whole.data[whole.size - CHECKSUM_BYTES - 1];
    if (log->has_checksums) {
        size_t covered = whole.size - CHECKSUM_BYTES;

        if (event.body.size < CHECKSUM_BYTES ||
            libdeflate_crc32(0, whole.data, covered) != load_le32(whole.data + covered))
            return fail(error, LADLE_ERROR_DATA, "its checksum is wrong");
        event.body.size -= CHECKSUM_BYTES;
    }
    log->is_early = log->is_early && binlog_place_compare(&log->place, &log->from) < 0;
    /* An event gives the low 32 bits of its end, or zero. */
    if (end && kind != EVENT_HEARTBEAT && !(event.flags & FLAG_ARTIFICIAL))
        log->place.offset += (uint32_t)(end - (uint32_t)log->place.offset);

    switch (kind) {
    case EVENT_FORMAT:
        return take_format(log, whole, error);
    case EVENT_ROTATE:
        return take_rotation(log, event.body, error);
    case EVENT_GTID:
    case EVENT_MARIADB_GTID:
        if (log->preparing)
            return fail(error, LADLE_ERROR_DATA, "the XA transaction before it has no end");
        log->transaction_start = log->event_start;
        binlog_rows_begin_transaction(log->rows);
        if (kind == EVENT_MARIADB_GTID && event.body.size > 12 &&
            event.body.data[12] & MARIADB_GTID_PREPARES_XA)
            binlog_start_preparing(log);
        return true;
    case EVENT_PAYLOAD:
        return take_payload(log, event.body, error);
    default:
        return binlog_take_change(log, &event, error);
    }
}

bool binlog_decode(Binlog *log, Slice event, GError **error)
{
    GError *cause = NULL;

    log->event_start = log->place.offset;
    if (take_event(log, event, &cause))
        return true;
    if (error_is(cause, LADLE_ERROR_DATA))
        g_prefix_error(&cause, "cannot read the event at %s:%" G_GUINT64_FORMAT ": ",
                       log->place.file, log->event_start);
    g_propagate_error(error, cause);
    return false;
}
