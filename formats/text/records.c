#include "formats/text/records.h"

#include "formats/text/marks.h"

/* With its slack, it fills a size that a GString takes, and so do its doubles. */
#define FIRST_CAPACITY (128 * 1024 - 2 * BYTES_SLACK)

typedef struct {
    Bytes16 a, b, c;
} Stops;

/* The state of cutting one record. */
typedef struct {
    char *next, *end;
    int64_t inner_lines;
    Defect defect;
} Knife;

Records *records_new(const Dialect *dialect, Source *source, int64_t offset,
                     size_t max_record_bytes)
{
    Records *records = g_new(Records, 1);
    GString *storage = g_string_new(NULL);
    char *buffer = bytes_reserve(storage, FIRST_CAPACITY);

    *records = (Records){
        .dialect = dialect,
        .source = source,
        .storage = storage,
        .buffer = buffer,
        .next = buffer,
        .end = buffer,
        .capacity = FIRST_CAPACITY,
        .max_record_bytes = max_record_bytes,
        .buffer_offset = offset,
        .stop_offset = INT64_MAX,
        .line = 1,
    };
    memset(records->end, dialect->line_end, BYTES_SLACK);
    return records;
}

void records_free(Records *records)
{
    if (!records)
        return;
    source_free(records->source);
    g_string_free(records->storage, TRUE);
    g_free(records);
}

bool records_refill(Records *records, GError **error)
{
    size_t kept = (size_t)(records->end - records->next);

    if (kept > records->max_record_bytes)
        return fail(error, LADLE_ERROR_TOO_LARGE,
                    "starts a record of more than %zu bytes. Look for a quote that is never "
                    "closed, check text.line_end, or raise text.max_record_bytes",
                    records->max_record_bytes);
    records->buffer_offset = records_offset(records);
    memmove(records->buffer, records->next, kept);
    if (kept > records->capacity / 2) {
        records->capacity = MIN(2 * records->capacity, records->max_record_bytes + FIRST_CAPACITY);
        records->storage->len = kept;
        records->buffer = bytes_reserve(records->storage, records->capacity - kept) - kept;
    }

    size_t wanted = records->capacity - kept;
    gssize count = source_fill(records->source, records->buffer + kept, wanted, error);
    records->next = records->buffer;
    records->end = records->buffer + kept + MAX(count, 0);
    records->drained = (size_t)count < wanted;
    memset(records->end, records->dialect->line_end, BYTES_SLACK);
    return count >= 0;
}

/* `c` may be 0 for none. */
static inline Stops stops_at(char a, char b, char c)
{
    return (Stops){bytes16_repeat(a), bytes16_repeat(b), bytes16_repeat(c ? c : a)};
}

static inline size_t first_stop(const char *from, Stops stops)
{
    Bytes16 bytes = bytes16_load(from);

    return bytes16_first((Bytes16)((bytes == stops.a) | (bytes == stops.b) | (bytes == stops.c)));
}

/* One of the stops must be the line end. */
static inline char *find_stop(char *from, Stops stops)
{
    size_t first;

    while (G_UNLIKELY((first = first_stop(from, stops)) == sizeof(Bytes16)))
        from += sizeof(Bytes16);
    return from + first;
}

static inline bool ends_field(const Dialect *dialect, char c)
{
    return c == dialect->delimiter || c == dialect->line_end;
}

static inline void pass_escape(Knife *knife, const Dialect *dialect)
{
    if (++knife->next == knife->end)
        knife->defect = DEFECT_OPEN_ESCAPE;
    else
        knife->inner_lines += *knife->next++ == dialect->line_end;
}

static inline Cell cut_quoted(Knife *knife, const Dialect *dialect, Stops stops)
{
    Cell cell = {.data = ++knife->next, .quoted = true};

    for (;;) {
        knife->next = find_stop(knife->next, stops);
        if (G_LIKELY(*knife->next == dialect->quote && knife->next[1] != dialect->quote))
            break;
        if (knife->next == knife->end) {
            knife->defect = DEFECT_OPEN_QUOTE;
            cell.size = (uint32_t)(knife->next - cell.data);
            return cell;
        }
        if (*knife->next == dialect->line_end) {
            knife->inner_lines++;
            knife->next++;
        } else {
            cell.escaped = true;
            pass_escape(knife, dialect);
        }
    }
    cell.size = (uint32_t)(knife->next++ - cell.data);
    for (; !ends_field(dialect, *knife->next); knife->next++)
        if (*knife->next != ' ' && *knife->next != '\r')
            knife->defect = DEFECT_AFTER_QUOTE;
    return cell;
}

static inline Cell cut_bare(Knife *knife, const Dialect *dialect, Stops stops)
{
    Cell cell = {.data = knife->next};
    const char *unescaped = knife->next;

    knife->next = find_stop(knife->next, stops);
    if (G_LIKELY(*knife->next == dialect->delimiter && dialect->delimiter != dialect->line_end)) {
        cell.size = (uint32_t)(knife->next - cell.data);
        return cell;
    }
    while (!ends_field(dialect, *knife->next)) {
        cell.escaped = true;
        pass_escape(knife, dialect);
        unescaped = knife->next;
        knife->next = find_stop(knife->next, stops);
    }

    bool crlf = *knife->next == '\n' && dialect->line_end == '\n' && knife->next > unescaped &&
                knife->next[-1] == '\r';
    cell.size = (uint32_t)(knife->next - cell.data - crlf);
    return cell;
}

Cut records_cut(Records *records, Cell *cells, size_t room, Record *record)
{
    const Dialect dialect = *records->dialect;
    bool escapes_bare = dialect.rules == RULES_TEXT || !dialect.quote;
    Stops bare = stops_at(dialect.line_end, dialect.delimiter, escapes_bare ? dialect.escape : 0);
    Stops quoted = stops_at(dialect.line_end, dialect.quote, dialect.escape);
    Knife knife = {records->next, records->end, 0, DEFECT_NONE};
    size_t count = 0;
    size_t filled = 0;

    if (records_offset(records) >= records->stop_offset ||
        (records->drained && knife.next == knife.end))
        return CUT_END;
    for (;; knife.next++) {
        while (G_UNLIKELY(dialect.padded) && count > 0 && *knife.next == ' ')
            knife.next++;

        Cell cell = *knife.next == dialect.quote && dialect.quote
                        ? cut_quoted(&knife, &dialect, quoted)
                        : cut_bare(&knife, &dialect, bare);
        if (count < room)
            cells[count] = cell;
        count++;
        filled = cell.size > 0 || cell.quoted ? count : filled;
        if (*knife.next == dialect.line_end)
            break;
    }

    char *after = MIN(knife.next + 1, knife.end);
    if ((knife.next == knife.end && !records->drained) ||
        (size_t)(knife.next - records->next) > records->max_record_bytes)
        return CUT_NEEDS_MORE;
    *record = (Record){count, filled, records->line, knife.defect};
    records->line += 1 + knife.inner_lines;
    records->next = after;
    return CUT_RECORD;
}

/* Every line end before the first quote or escape ends a record. */
static void skip_plain_lines(Records *records)
{
    const Dialect *dialect = records->dialect;
    int64_t size =
        MIN(records->end - records->next, records->stop_offset - records_offset(records));
    char first = dialect->quote ? dialect->quote : dialect->escape;
    Stops marks = stops_at(first, first, dialect->escape);
    int64_t plain = 0;

    for (size_t step = sizeof(Bytes16); plain < size && step == sizeof(Bytes16); plain += step)
        step = first_stop(records->next + plain, marks);

    char *line_end = memrchr(records->next, dialect->line_end, (size_t)CLAMP(size, 0, plain));
    if (line_end)
        records->next = line_end + 1;
}

bool records_skip(Records *records, GError **error)
{
    for (Record record;;) {
        skip_plain_lines(records);

        Cut cut = records_cut(records, NULL, 0, &record);
        if (cut == CUT_END)
            return true;
        if (cut == CUT_NEEDS_MORE && !records_refill(records, error))
            return false;
    }
}

void cell_unescape(Cell *cell, const Dialect *dialect)
{
    const char *end = cell->data + cell->size;
    char *to = cell->data;

    if (!cell->escaped)
        return;
    for (const char *from = cell->data; from < end; from++) {
        bool protects = (*from == dialect->escape && dialect->escape) ||
                        (*from == dialect->quote && cell->quoted);
        from += protects && from + 1 < end;
        if (protects && dialect->for_hive && (*from == 'n' || *from == 'r'))
            *to++ = *from == 'n' ? '\n' : '\r';
        else
            *to++ = *from;
    }
    cell->size = (uint32_t)(to - cell->data);
    cell->escaped = false;
}
