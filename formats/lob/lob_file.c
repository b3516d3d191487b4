/* After the header, each part of the file starts with the header's mark and a vlong: the number of
 * a value, or one of the negative ones below. */
#include "formats/lob/lob_file.h"

#include "core/format.h"
#include "wire/writable.h"

#define MAGIC "LOB" /* and its NUL, which is the version */
#define INDEX_SEGMENT (-1)
#define FINALE (-2)
#define INDEX_TABLE (-3)
#define ENTRIES_PER_SEGMENT 4096
#define HEADER_BYTES 1024
#define CHUNK_BYTES (1 << 20)

struct LobWriter {
    Sink *sink;
    GString *pending;
    int64_t written;
    bool text;
    GArray *starts; /* of int64_t: the offset of each value's record */
    char mark[WRITABLE_MARK_BYTES];
};

static int64_t utf16_length(Slice text)
{
    int64_t length = 0;

    for (size_t i = 0; i < text.size; i++)
        length += ((text.data[i] & 0xc0) != 0x80) + ((uint8_t)text.data[i] >= 0xf0);
    return length;
}

LobWriter *lob_writer_new(Sink *sink, bool text)
{
    LobWriter *writer = g_new0(LobWriter, 1);
    g_autoptr(GString) entries = g_string_new(NULL);
    GString *out = writer->pending = g_string_new_len(MAGIC, sizeof MAGIC);

    writer->sink = sink;
    writer->starts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    writable_make_mark(writer->mark);
    bytes_append(out, writer->mark, sizeof writer->mark);
    writable_append_vlong(entries, ENTRIES_PER_SEGMENT);
    writable_append_vlong(out, 2);
    writable_append_text(out, slice_of("EntriesPerSegment"));
    writable_append_bytes(out, (Slice){entries->str, entries->len});
    writable_append_text(out, slice_of("EntryEncoding"));
    writable_append_bytes(out, slice_of(text ? "CLOB" : "BLOB"));
    writer->text = text;
    return writer;
}

void lob_writer_free(LobWriter *writer)
{
    if (!writer)
        return;
    g_string_free(writer->pending, TRUE);
    g_array_unref(writer->starts);
    g_free(writer);
}

/* Returns the part's offset. */
static int64_t start_part(LobWriter *writer, int64_t number)
{
    int64_t offset = writer->written + (int64_t)writer->pending->len;

    bytes_append(writer->pending, writer->mark, sizeof writer->mark);
    writable_append_vlong(writer->pending, number);
    return offset;
}

static bool write_through(LobWriter *writer, Slice bytes, GError **error)
{
    writer->written += (int64_t)bytes.size;
    return writer->sink->write(writer->sink, bytes.data, bytes.size, error);
}

static bool flush(LobWriter *writer, GError **error)
{
    Slice pending = {writer->pending->str, writer->pending->len};

    writer->pending->len = 0;
    return write_through(writer, pending, error);
}

bool lob_writer_add(LobWriter *writer, Slice value, LobReference *reference, GError **error)
{
    reference->offset = start_part(writer, writer->starts->len);
    reference->length = writer->text ? utf16_length(value) : (int64_t)value.size;
    g_array_append_val(writer->starts, reference->offset);
    writable_append_vlong(writer->pending, reference->length);
    if (writer->pending->len + value.size >= CHUNK_BYTES)
        return flush(writer, error) && write_through(writer, value, error);
    bytes_append(writer->pending, value.data, value.size);
    return true;
}

bool lob_writer_finish(LobWriter *writer, GError **error)
{
    int64_t count = writer->starts->len;
    int64_t end = writer->written + (int64_t)writer->pending->len;
    g_autoptr(GString) sizes = g_string_new(NULL);
    g_autoptr(GString) table = g_string_new(NULL);

    g_array_append_val(writer->starts, end);

    const int64_t *starts = &g_array_index(writer->starts, int64_t, 0);
    writable_append_vlong(table, (count + ENTRIES_PER_SEGMENT - 1) / ENTRIES_PER_SEGMENT);
    for (int64_t first = 0; first < count; first += ENTRIES_PER_SEGMENT) {
        int64_t last = MIN(first + ENTRIES_PER_SEGMENT, count) - 1;

        sizes->len = 0;
        for (int64_t i = first; i <= last; i++)
            writable_append_vlong(sizes, starts[i + 1] - starts[i]);
        writable_append_vlong(table, start_part(writer, INDEX_SEGMENT));
        writable_append_vlong(table, first);
        writable_append_vlong(table, starts[first]);
        writable_append_vlong(table, starts[last]);
        writable_append_text(writer->pending, (Slice){sizes->str, sizes->len});
    }

    int64_t table_offset = start_part(writer, INDEX_TABLE);
    bytes_append(writer->pending, table->str, table->len);
    start_part(writer, FINALE);
    writable_append_vlong(writer->pending, table_offset);
    return flush(writer, error);
}

static bool damaged(GError **error)
{
    return fail(error, LADLE_ERROR_DATA,
                "it is damaged, or is not the file that the row refers to");
}

static bool read_header(InputFile *file, char mark[WRITABLE_MARK_BYTES], bool *text, GError **error)
{
    char header[HEADER_BYTES];
    size_t size = (size_t)MIN(file->size, HEADER_BYTES);
    Scanner scanner = {header, header + size};
    Slice key;
    Slice value;
    int64_t entries;

    if (!input_file_read(file, 0, header, size, error))
        return false;
    if (!writable_scan_raw(&scanner, sizeof MAGIC + WRITABLE_MARK_BYTES, &value) ||
        memcmp(header, MAGIC, sizeof MAGIC) != 0 || !writable_scan_vlong(&scanner, &entries))
        return damaged(error);
    memcpy(mark, header + sizeof MAGIC, WRITABLE_MARK_BYTES);
    for (*text = false; entries > 0; entries--) {
        if (!writable_scan_text(&scanner, &key) || !writable_scan_bytes(&scanner, &value))
            return damaged(error);
        if (slice_equal(key, slice_of("CompressionCodec")))
            return fail(error, LADLE_ERROR_DATA, "it is compressed, as no file of an import is");
        *text |=
            slice_equal(key, slice_of("EntryEncoding")) && slice_equal(value, slice_of("CLOB"));
    }
    return true;
}

/* Appends bytes of the source, up to the next mark that lies `from` bytes in or later. */
static bool read_to_mark(Source *source, const char *mark, size_t from, GString *out,
                         GError **error)
{
    for (size_t searched = out->len + from;;) {
        gssize count = source_fill(source, bytes_reserve(out, CHUNK_BYTES), CHUNK_BYTES, error);

        if (count <= 0)
            return count == 0 && damaged(error);
        out->len += (size_t)count;
        if (out->len < searched + WRITABLE_MARK_BYTES)
            continue;

        char *found = memmem(out->str + searched, out->len - searched, mark, WRITABLE_MARK_BYTES);
        if (found) {
            bytes_commit(out, found);
            return true;
        }
        searched = out->len - WRITABLE_MARK_BYTES + 1;
    }
}

bool lob_file_read(InputFile *file, LobReference reference, GString *out, GError **error)
{
    const int64_t framing = 2 * (WRITABLE_MARK_BYTES + WRITABLE_VLONG_BYTES);
    char mark[WRITABLE_MARK_BYTES];
    size_t start = out->len;
    bool text;

    if (reference.length > MAX_RECORD_BYTES)
        return fail(error, LADLE_ERROR_TOO_LARGE, "its value is larger than the limit of 1 GiB");
    if (!read_header(file, mark, &text, error))
        return false;
    if (reference.offset >= file->size)
        return damaged(error);

    /* A UTF-16 unit takes at most three bytes. */
    int64_t most = MIN(reference.length * (text ? 3 : 1) + framing, file->size - reference.offset);
    g_autoptr(Source) source = file->open(file, reference.offset, most, error);
    if (!source || !read_to_mark(source, mark, WRITABLE_MARK_BYTES, out, error))
        return false;

    Scanner record = {out->str + start + WRITABLE_MARK_BYTES, out->str + out->len};
    int64_t number;
    int64_t length;
    if (memcmp(out->str + start, mark, sizeof mark) != 0 ||
        !writable_scan_vlong(&record, &number) || !writable_scan_vlong(&record, &length) ||
        number < 0 || length != reference.length)
        return damaged(error);

    Slice value = {record.next, scanner_left(&record)};
    /* Some databases give Sqoop the length of a text in bytes. */
    if ((int64_t)value.size < length ||
        ((int64_t)value.size > length && (!text || utf16_length(value) != length)))
        return damaged(error);
    memmove(out->str + start, value.data, value.size);
    out->len = start + value.size;
    return true;
}
