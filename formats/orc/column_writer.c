#include "formats/orc/column_writer.h"

#include "formats/orc/value_writer.h"

/* Until its strings total this much, a column can still turn from a dictionary to direct. */
#define MAX_UNDONE_BYTES (4 * 1024 * 1024)

/* Where a column with a dictionary has its streams. Only the first has positions. */
enum {
    IDS_STREAM = 1,
    LENGTHS_STREAM,
    ENTRIES_STREAM
};

OrcKind orc_kind_of(Type type, bool for_hive)
{
    static const OrcKind kinds[] = {
        [TYPE_BOOLEAN] = ORC_BOOLEAN,     [TYPE_INT8] = ORC_BYTE,
        [TYPE_INT16] = ORC_SHORT,         [TYPE_INT32] = ORC_INT,
        [TYPE_INT64] = ORC_LONG,          [TYPE_FLOAT] = ORC_FLOAT,
        [TYPE_DOUBLE] = ORC_DOUBLE,       [TYPE_DECIMAL] = ORC_DECIMAL,
        [TYPE_DATE] = ORC_DATE,           [TYPE_TIME] = ORC_STRING,
        [TYPE_TIMESTAMP] = ORC_TIMESTAMP, [TYPE_TIMESTAMPTZ] = ORC_INSTANT,
        [TYPE_STRING] = ORC_STRING,       [TYPE_BINARY] = ORC_BINARY,
    };

    return for_hive && type.kind == TYPE_TIMESTAMPTZ ? ORC_TIMESTAMP : kinds[type.kind];
}

static void start_stripe(ColumnWriter *writer)
{
    out_stream_init(&writer->streams[0], writer->tools, STREAM_PRESENT, CODING_BITS);
    writer->stream_count = 1;
    orc_add_value_streams(writer);
    if (writer->kind == ORC_STRING && writer->rest == 0) {
        writer->dictionary = dictionary_new(STORAGE_BYTES);
        writer->ids = g_string_new(NULL);
    }
    writer->rest -= writer->rest > 0;
    writer->dictionary_size = writer->string_bytes = 0;
    writer->stripe = (Statistics){0};
    writer->entries = g_array_new(FALSE, TRUE, sizeof(Statistics));
}

static void drop_dictionary(ColumnWriter *writer)
{
    if (writer->dictionary)
        g_string_free(writer->ids, TRUE);
    g_clear_pointer(&writer->dictionary, dictionary_free);
}

void column_writer_init(ColumnWriter *writer, OrcKind kind, Type type, StreamTools *tools)
{
    *writer = (ColumnWriter){.kind = kind, .type = type, .tools = tools};
    start_stripe(writer);
}

void column_writer_release(ColumnWriter *writer)
{
    for (size_t i = 0; i < writer->stream_count; i++)
        out_stream_release(&writer->streams[i]);
    drop_dictionary(writer);
    g_array_unref(writer->entries);
}

void column_writer_reset(ColumnWriter *writer)
{
    column_writer_release(writer);
    start_stripe(writer);
}

static Statistics *entry_at(const ColumnWriter *writer, size_t index)
{
    return &g_array_index(writer->entries, Statistics, index);
}

static Statistics *open_entry(const ColumnWriter *writer)
{
    return entry_at(writer, writer->entries->len - 1);
}

static void mark_value_streams(ColumnWriter *writer)
{
    for (size_t i = 1; i < writer->stream_count; i++)
        out_stream_mark(&writer->streams[i]);
}

void column_writer_mark(ColumnWriter *writer)
{
    g_array_set_size(writer->entries, writer->entries->len + 1);
    out_stream_mark(&writer->streams[0]);
    if (!writer->dictionary)
        mark_value_streams(writer);
}

/* Writes the stripe's strings so far directly, as the rest will be. */
static void abandon_dictionary(ColumnWriter *writer)
{
    const uint32_t *ids = ids_in(writer->ids);

    for (size_t i = 0; i < writer->entries->len; i++) {
        Statistics *entry = entry_at(writer, i);

        mark_value_streams(writer);
        dictionary_bound(writer->dictionary, ids, entry->values, &entry->bounds);
        for (size_t n = 0; n < entry->values; n++) {
            Values value = dictionary_entry(writer->dictionary, *ids++);
            orc_put_values(writer, &value);
        }
    }
    drop_dictionary(writer);
    writer->rest = DICTIONARY_REST_GROUPS;
}

static void add_totals(ColumnWriter *writer, Statistics *entry, const Values *values)
{
    uint64_t total = 0;
    double sum = 0;

    if (values->storage == STORAGE_BYTES)
        total = values_byte_count(values);
    else if (writer->kind == ORC_BOOLEAN)
        for (size_t i = 0; i < values->count; i++)
            total += (uint64_t)values->integers[i];
    else if (writer->kind == ORC_FLOAT || writer->kind == ORC_DOUBLE)
        for (size_t i = 0; i < values->count; i++)
            sum += writer->kind == ORC_FLOAT ? values->floats[i] : values->doubles[i];
    entry->total += total;
    entry->sum += sum;
    writer->string_bytes += total;
}

static void add_values(ColumnWriter *writer, const Values *values)
{
    Statistics *entry = open_entry(writer);

    if (writer->dictionary && writer->string_bytes <= MAX_UNDONE_BYTES && dictionary_spurns(values))
        abandon_dictionary(writer);
    entry->values += values->count;
    add_totals(writer, entry, values);
    if (writer->dictionary) {
        bool can_turn = writer->string_bytes - values_byte_count(values) <= MAX_UNDONE_BYTES;

        dictionary_add(writer->dictionary, values, writer->ids);
        if (can_turn && dictionary_is_hopeless(writer->dictionary))
            abandon_dictionary(writer);
        return;
    }
    if (writer->kind != ORC_BINARY)
        bounds_add(&entry->bounds, values);
    if (G_UNLIKELY(writer->type.kind >= TYPE_TIMESTAMP && writer->type.kind <= TYPE_TIMESTAMPTZ &&
                   entry->bounds.min < 0))
        entry->bounds.min = MIN(entry->bounds.min, -MICROS_PER_SECOND); /* for a cut fraction */
    orc_put_values(writer, values);
}

void column_writer_add(ColumnWriter *writer, const Column *column, size_t start, size_t end)
{
    Statistics *entry = open_entry(writer);
    uint64_t before = entry->values;

    out_stream_put(&writer->streams[0], column->valid + start, end - start);
    if (writer->kind == ORC_LIST) {
        for (size_t row = start; row < end; row++)
            entry->values += column->valid[row];
        orc_put_list_lengths(writer, column, start, end);
    } else if (writer->type.kind == TYPE_TIME) {
        g_autoptr(GString) offsets = g_string_new(NULL);
        g_autoptr(GString) bytes = g_string_new(NULL);
        Values times = values_of(column, start, end, writer->tools->values);
        Values texts = orc_times_as_text(&times, offsets, bytes);

        add_values(writer, &texts);
    } else {
        Values values = values_of(column, start, end, writer->tools->values);
        add_values(writer, &values);
    }
    entry->has_null |= entry->values - before < end - start;
}

void column_writer_count(ColumnWriter *writer, size_t rows)
{
    open_entry(writer)->values += rows;
}

size_t column_writer_memory(const ColumnWriter *writer)
{
    size_t memory = writer->entries->len * sizeof(Statistics);

    for (size_t i = 0; i < writer->stream_count; i++)
        memory += out_stream_memory(&writer->streams[i]);
    if (writer->dictionary)
        memory += dictionary_memory(writer->dictionary) + writer->ids->len;
    return memory;
}

bool column_writer_is_full(const ColumnWriter *writer)
{
    return writer->dictionary && dictionary_is_hopeless(writer->dictionary);
}

static int compare_entries(const void *a, const void *b, void *entries)
{
    return bytes_compare(values_bytes(entries, *(const uint32_t *)a),
                         values_bytes(entries, *(const uint32_t *)b));
}

/* Writes the entries in order, and returns each one's place in it. */
static uint32_t *put_sorted_entries(ColumnWriter *writer)
{
    Values entries = dictionary_entries(writer->dictionary);
    g_autofree uint32_t *order = g_new(uint32_t, entries.count);
    uint32_t *ranks = g_new(uint32_t, entries.count);

    for (uint32_t id = 0; id < entries.count; id++)
        order[id] = id;
    qsort_r(order, entries.count, sizeof *order, compare_entries, &entries);
    for (uint32_t rank = 0; rank < entries.count; rank++) {
        Slice entry = values_bytes(&entries, order[rank]);
        int64_t length = (int64_t)entry.size;

        ranks[order[rank]] = rank;
        out_stream_put(&writer->streams[ENTRIES_STREAM], entry.data, entry.size);
        out_stream_put_integers(&writer->streams[LENGTHS_STREAM], &length, 1);
    }
    writer->dictionary_size = entries.count;
    return ranks;
}

static void put_dictionary(ColumnWriter *writer)
{
    const uint32_t *ids = ids_in(writer->ids);
    OutStream *stream = &writer->streams[IDS_STREAM];

    stream->coding = CODING_UNSIGNED;
    out_stream_init(&writer->streams[writer->stream_count++], writer->tools, STREAM_DICTIONARY,
                    CODING_RAW);

    g_autofree uint32_t *ranks = put_sorted_entries(writer);
    for (size_t i = 0; i < writer->entries->len; i++) {
        Statistics *entry = entry_at(writer, i);
        int64_t run[ORC_RUN_VALUES];

        out_stream_mark(stream);
        dictionary_bound(writer->dictionary, ids, entry->values, &entry->bounds);
        for (size_t at = 0; at < entry->values; at += ORC_RUN_VALUES) {
            size_t count = MIN(entry->values - at, ORC_RUN_VALUES);

            for (size_t n = 0; n < count; n++)
                run[n] = ranks[*ids++];
            out_stream_put_integers(stream, run, count);
        }
    }
    if (dictionary_is_hopeless(writer->dictionary))
        writer->rest = DICTIONARY_REST_GROUPS;
}

static void settle_dictionary(ColumnWriter *writer)
{
    size_t entries = dictionary_entries(writer->dictionary).count;
    bool pays = entries > 0 && entries <= id_count(writer->ids) / 5 * 4;

    if (pays || writer->string_bytes > MAX_UNDONE_BYTES)
        put_dictionary(writer);
    else
        abandon_dictionary(writer);
}

static ProtobufCBinaryData pack_entry(const ColumnWriter *writer, size_t index)
{
    Orc__IndexEntry entry = ORC__INDEX_ENTRY__INIT;
    uint64_t positions[4 * MAX_COLUMN_STREAMS];

    entry.positions = positions;
    for (size_t i = column_writer_first_stream(writer); i < writer->stream_count; i++) {
        const OutStream *stream = &writer->streams[i];
        size_t size = out_stream_mark_size(stream);

        for (size_t n = 0; n < size && stream->marks->len > 0; n++)
            positions[entry.n_positions++] =
                g_array_index(stream->marks, uint64_t, index * size + n);
    }
    entry.has_statistics = true;
    entry.statistics = statistics_pack(entry_at(writer, index), writer->kind, writer->type.scale);

    ProtobufCBinaryData packed = orc_pack(&entry.base);
    g_free(entry.statistics.data);
    return packed;
}

void column_writer_finish(ColumnWriter *writer, OutStream *index)
{
    Storage storage = writer->kind == ORC_STRING ? STORAGE_BYTES : values_storage(writer->type);
    g_autoptr(GArray) entries = orc_items_new();

    if (writer->dictionary)
        settle_dictionary(writer);
    for (size_t i = 0; i < writer->stream_count; i++)
        out_stream_finish(&writer->streams[i]);
    for (size_t i = 0; i < writer->entries->len; i++)
        statistics_merge(&writer->stripe, entry_at(writer, i), storage);
    statistics_merge(&writer->file, &writer->stripe, storage);

    for (size_t i = 0; i < writer->entries->len; i++) {
        ProtobufCBinaryData entry = pack_entry(writer, i);
        g_array_append_val(entries, entry);
    }
    Orc__List list = orc_list_of(entries);
    out_stream_put_message(index, &list.base);
}

Orc__Encoding column_writer_encoding(const ColumnWriter *writer)
{
    Orc__Encoding encoding = ORC__ENCODING__INIT;

    encoding.has_kind = true;
    for (size_t i = 0; i < writer->stream_count; i++)
        if (writer->streams[i].coding >= CODING_SIGNED)
            encoding.kind = writer->dictionary ? ORC_DICTIONARY_V2 : ORC_DIRECT_V2;
    encoding.has_dictionary_size = writer->dictionary != NULL;
    encoding.dictionary_size = (uint32_t)writer->dictionary_size;
    return encoding;
}
