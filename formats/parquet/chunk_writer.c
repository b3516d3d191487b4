#include "formats/parquet/chunk_writer.h"

#include <libdeflate.h>

#include "formats/columnar/bits.h"
#include "formats/parquet/hybrid.h"

/* Pages are what a page index lets a reader skip. */
#define PAGE_ROWS 20000

/* The definition levels of a list; a flat column's are its validity. */
enum {
    LEVEL_NULL_LIST,
    LEVEL_EMPTY_LIST,
    LEVEL_NULL_ELEMENT,
    LEVEL_ELEMENT
};

static void start_chunk(ChunkWriter *chunk)
{
    chunk->looks_up = chunk->stored.physical != PHYSICAL_BOOLEAN && chunk->rest == 0;
    chunk->rest -= chunk->rest > 0;
    chunk->entries_in_use = 0;
    chunk->facts = (ChunkFacts){0};
    if (chunk->looks_up)
        chunk->dictionary = dictionary_new(values_storage(chunk->stored.type));
}

void chunk_writer_init(ChunkWriter *chunk, const Field *field, bool for_hive, PageTools *tools)
{
    *chunk = (ChunkWriter){
        .field = field,
        .stored = stored_type(field->type, for_hive),
        .tools = tools,
        .definitions = g_string_new(NULL),
        .repetitions = g_string_new(NULL),
        .data = g_string_new(NULL),
        .notes = g_array_new(FALSE, FALSE, sizeof(PageNote)),
    };
    start_chunk(chunk);
}

void chunk_writer_release(ChunkWriter *chunk)
{
    g_string_free(chunk->definitions, TRUE);
    g_string_free(chunk->repetitions, TRUE);
    g_string_free(chunk->data, TRUE);
    g_array_unref(chunk->notes);
    dictionary_free(chunk->dictionary);
    spool_clear(&chunk->pages);
}

void chunk_writer_reset(ChunkWriter *chunk)
{
    buffer_renew(&chunk->definitions);
    buffer_renew(&chunk->repetitions);
    buffer_renew(&chunk->data);
    g_array_set_size(chunk->notes, 0);
    g_clear_pointer(&chunk->dictionary, dictionary_free);
    start_chunk(chunk);
}

/* Makes a page of the tools' body. */
static void put_page(ChunkWriter *chunk, Spool *spool, int type, size_t count, int encoding)
{
    PageTools *tools = chunk->tools;
    ThriftWriter thrift = {.out = g_string_truncate(tools->header, 0)};
    GString *packed = tools->body;
    size_t body_size = tools->body->len;

    if (tools->codec_id != PARQUET_UNCOMPRESSED) {
        packed = g_string_truncate(tools->packed, 0);
        codec_compress(tools->codec, buffer_slice(tools->body), packed);
        bytes_release(tools->body);
    }
    thrift_begin_struct(&thrift, THRIFT_ITEM);
    thrift_put_i32(&thrift, HEADER_TYPE, type);
    thrift_put_i32(&thrift, HEADER_PLAIN_BYTES, (int32_t)body_size);
    thrift_put_i32(&thrift, HEADER_BYTES, (int32_t)packed->len);
    thrift_put_i32(&thrift, HEADER_CRC, (int32_t)libdeflate_crc32(0, packed->str, packed->len));
    thrift_begin_struct(&thrift, type == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY);
    thrift_put_i32(&thrift, DATA_VALUES, (int32_t)count);
    thrift_put_i32(&thrift, DATA_ENCODING, encoding);
    if (type == PAGE_DATA) {
        thrift_put_i32(&thrift, DATA_DEFINITION_ENCODING, ENCODING_RLE);
        thrift_put_i32(&thrift, DATA_REPETITION_ENCODING, ENCODING_RLE);
    }
    thrift_end_struct(&thrift);
    thrift_end_struct(&thrift);

    spool_append(spool, buffer_slice(tools->header), buffer_slice(packed));
    chunk->facts.plain_bytes += tools->header->len + body_size;
    bytes_release(packed);
}

static void put_levels(ChunkWriter *chunk, GString *levels, int width)
{
    GString *body = chunk->tools->body;
    size_t start = body->len;

    bytes_commit(body, bytes_reserve(body, sizeof(uint32_t)) + sizeof(uint32_t));
    if (levels->len == 0) {
        hybrid_put_run(body, 1, chunk->page_levels, width);
    } else {
        GString *scratch = g_string_truncate(chunk->tools->packed, 0);
        uint32_t *wide = (void *)bytes_reserve(scratch, levels->len * sizeof *wide);

        for (size_t i = 0; i < levels->len; i++)
            wide[i] = (uint8_t)levels->str[i];
        hybrid_put(body, wide, levels->len, width);
    }
    store_le32(body->str + start, (uint32_t)(body->len - start - sizeof(uint32_t)));
    levels->len = 0;
}

static void put_booleans(GString *body, GString *flags)
{
    char *at = bytes_reserve(body, packed_size(flags->len, 1));

    store_le64(bytes_reserve(flags, sizeof(uint64_t)), 0);
    for (size_t i = 0; i < flags->len; i += 8)
        *at++ = pack_flags_low_first(flags->str + i);
    bytes_commit(body, at);
}

static int id_width(const ChunkWriter *chunk)
{
    return bit_width(MAX(dictionary_entries(chunk->dictionary).count, 2) - 1);
}

/* Makes the open page a plain one, as the rest of the chunk's will be. */
static void abandon_dictionary(ChunkWriter *chunk)
{
    g_autoptr(GString) ids = chunk->data;

    chunk->data = g_string_new(NULL);
    dictionary_bound(chunk->dictionary, ids_in(ids), id_count(ids), &chunk->page_bounds);
    for (size_t i = 0; i < id_count(ids); i++) {
        Values entry = dictionary_entry(chunk->dictionary, ids_in(ids)[i]);
        plain_put(chunk->data, &chunk->stored, &entry);
    }
    chunk->looks_up = false;
    chunk->rest = DICTIONARY_REST_GROUPS;
    if (chunk->facts.dictionary_pages == 0)
        g_clear_pointer(&chunk->dictionary, dictionary_free);
}

/* Whether the open page is smaller as numbers and new entries. The first pages may invest in the
 * later ones; those must beat what compression would make of plain values. */
static bool dictionary_pays(const ChunkWriter *chunk, bool is_last)
{
    Values entries = dictionary_entries(chunk->dictionary);
    size_t added = entries.count - chunk->entries_in_use;

    if (chunk->facts.rows + chunk->page_rows < PAGE_ROWS && !is_last)
        return true;
    if (chunk->facts.rows >= 2 * PAGE_ROWS && !is_last)
        return added <= chunk->page_values / 5;
    if (chunk->facts.dictionary_pages > 0)
        return true;
    return plain_size(&chunk->stored, &entries) + packed_size(chunk->page_values, id_width(chunk)) <
           chunk->page_plain_bytes;
}

static void close_page(ChunkWriter *chunk, bool is_last)
{
    GString *body = g_string_truncate(chunk->tools->body, 0);
    ChunkFacts *facts = &chunk->facts;

    if (chunk->looks_up && !dictionary_pays(chunk, is_last))
        abandon_dictionary(chunk);
    if (chunk->field->type.list)
        put_levels(chunk, chunk->repetitions, 1);
    put_levels(chunk, chunk->definitions, chunk->field->type.list ? 2 : 1);
    if (chunk->looks_up) {
        const uint32_t *ids = ids_in(chunk->data);

        g_string_append_c(body, (char)id_width(chunk));
        hybrid_put(body, ids, chunk->page_values, id_width(chunk));
        dictionary_bound(chunk->dictionary, ids, chunk->page_values, &chunk->page_bounds);
        chunk->entries_in_use = dictionary_entries(chunk->dictionary).count;
        facts->dictionary_pages++;
    } else if (chunk->stored.physical == PHYSICAL_BOOLEAN) {
        put_booleans(body, chunk->data);
    } else {
        bytes_append(body, chunk->data->str, chunk->data->len);
    }
    chunk->data->len = 0;
    if (chunk->data->allocated_len > 4 * chunk->tools->page_bytes)
        buffer_renew(&chunk->data);

    PageNote note = {
        .offset = chunk->pages.size,
        .first_row = facts->rows,
        .nulls = chunk->page_levels - chunk->page_values,
        .all_null = chunk->page_values == 0,
        .bounds = chunk->page_bounds,
    };
    put_page(chunk, &chunk->pages, PAGE_DATA, chunk->page_levels,
             chunk->looks_up ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN);
    note.size = chunk->pages.size - note.offset;
    g_array_append_val(chunk->notes, note);

    facts->rows += chunk->page_rows;
    facts->levels += chunk->page_levels;
    facts->nulls += note.nulls;
    bounds_merge(&facts->bounds, &note.bounds, values_storage(chunk->stored.type));
    chunk->page_rows = chunk->page_levels = chunk->page_values = chunk->page_plain_bytes = 0;
    chunk->page_bounds = (Bounds){0};
}

static void add_flat_levels(ChunkWriter *chunk, const Column *column, const Values *values)
{
    GString *levels = chunk->definitions;

    if (levels->len == 0 && values->count < column->count) {
        memset(bytes_reserve(levels, chunk->page_levels), 1, chunk->page_levels);
        levels->len = chunk->page_levels;
    }
    if (levels->len > 0 || values->count < column->count)
        bytes_append(levels, column->valid, column->count);
    chunk->page_levels += column->count;
}

static void add_list_levels(ChunkWriter *chunk, const Column *column)
{
    size_t most = column->count + column->elements->count;
    char *definition = bytes_reserve(chunk->definitions, most);
    char *repetition = bytes_reserve(chunk->repetitions, most);

    for (size_t row = 0; row < column->count; row++) {
        size_t first = column->offsets[row];
        size_t end = column->offsets[row + 1];

        if (first == end) {
            *definition++ = column->valid[row] ? LEVEL_EMPTY_LIST : LEVEL_NULL_LIST;
            *repetition++ = 0;
        }
        for (size_t i = first; i < end; i++) {
            *definition++ = column->elements->valid[i] ? LEVEL_ELEMENT : LEVEL_NULL_ELEMENT;
            *repetition++ = (char)(i > first);
        }
    }
    bytes_commit(chunk->definitions, definition);
    bytes_commit(chunk->repetitions, repetition);
    chunk->page_levels = chunk->definitions->len;
}

size_t chunk_writer_add(ChunkWriter *chunk, const Column *column)
{
    const Column *leaf = column->elements ? column->elements : column;
    Values values = values_of(leaf, 0, leaf->count, chunk->tools->values);

    if (column->elements)
        add_list_levels(chunk, column);
    else
        add_flat_levels(chunk, column, &values);
    chunk->page_rows += column->count;
    chunk->page_values += values.count;
    chunk->page_plain_bytes += plain_size(&chunk->stored, &values);

    if (chunk->looks_up && dictionary_spurns(&values))
        abandon_dictionary(chunk);
    if (chunk->looks_up) {
        dictionary_add(chunk->dictionary, &values, chunk->data);
        if (dictionary_is_hopeless(chunk->dictionary))
            abandon_dictionary(chunk);
    } else {
        bounds_add(&chunk->page_bounds, &values);
        plain_put(chunk->data, &chunk->stored, &values);
    }

    /* The last condition bounds what abandoning the dictionary can cost. */
    size_t page_bytes = chunk->tools->page_bytes;
    if (chunk->page_rows >= PAGE_ROWS ||
        chunk->data->len + chunk->definitions->len + chunk->repetitions->len >= page_bytes ||
        chunk->page_plain_bytes >= 8 * page_bytes)
        close_page(chunk, false);

    return chunk->pages.size + chunk->notes->len * sizeof(PageNote) + chunk->data->allocated_len +
           chunk->definitions->allocated_len + chunk->repetitions->allocated_len +
           (chunk->dictionary ? dictionary_memory(chunk->dictionary) : 0);
}

void chunk_writer_flush(ChunkWriter *chunk, Output *output)
{
    if (chunk->page_rows > 0)
        close_page(chunk, true);

    chunk->facts.offset = output->offset;
    if (chunk->facts.dictionary_pages > 0) {
        Values entries = dictionary_entries(chunk->dictionary);
        Spool page = {0};

        entries.count = chunk->entries_in_use;
        plain_put(g_string_truncate(chunk->tools->body, 0), &chunk->stored, &entries);
        put_page(chunk, &page, PAGE_DICTIONARY, entries.count, ENCODING_PLAIN);
        output_write_spool(output, &page);
        if (entries.count > (chunk->facts.levels - chunk->facts.nulls) / 10 * 9)
            chunk->rest = DICTIONARY_REST_GROUPS;
    }
    chunk->facts.data_offset = output->offset;
    output_write_spool(output, &chunk->pages);
    chunk->facts.end = output->offset;
}
