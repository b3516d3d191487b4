#include "formats/jsonl/layout.h"

#include "core/scanner.h"
#include "formats/jsonl/objects.h"
#include "formats/text/layout.h"

/* How much is searched for keys when there is no table to say which to expect. */
#define SURVEY_BYTES (32 << 20)

typedef struct {
    JsonLayout *layout;
    const Schema *destination;
    size_t destination_found;
    size_t next_column;
    GArray *kinds; /* per column, a bit for each MemberKind seen */
    Evidence evidence;
    bool in_sample;
} Survey;

static void layout_free(FileLayout *base)
{
    JsonLayout *layout = (JsonLayout *)base;

    text_file_free(layout->text);
    g_hash_table_unref(layout->columns);
    schema_free(base->schema);
    g_free(layout);
}

/* Keys are short, so that a call for each would cost more than this loop. */
static inline bool name_is(const char *name, Slice key)
{
    size_t same = 0;

    while (name[same] && name[same] == key.data[same])
        same++;
    return !name[same] && same == key.size;
}

gssize json_layout_find(const JsonLayout *layout, Slice key, size_t expected)
{
    const Schema *schema = layout->layout.schema;

    if (expected < schema->count && name_is(schema->fields[expected].name, key))
        return (gssize)expected;
    if (strlen(key.data) != key.size)
        return -1;
    return (gssize)GPOINTER_TO_SIZE(g_hash_table_lookup(layout->columns, key.data)) - 1;
}

static void index_column(JsonLayout *layout, size_t index)
{
    g_hash_table_insert(layout->columns, layout->layout.schema->fields[index].name,
                        GSIZE_TO_POINTER(index + 1));
}

static void survey_member(void *context, const Member *member)
{
    Survey *survey = context;
    Schema *schema = survey->layout->layout.schema;
    gssize index = json_layout_find(survey->layout, member->key, survey->next_column);

    if (index < 0) {
        if (schema->count == MAX_TEXT_COLUMNS ||
            !g_utf8_validate_len(member->key.data, member->key.size, NULL))
            return;
        index = (gssize)schema->count;
        schema_add(schema, member->key.data, (Type){.kind = TYPE_STRING});
        index_column(survey->layout, (size_t)index);
        g_array_set_size(survey->kinds, schema->count);
        survey->destination_found +=
            survey->destination && schema_find(survey->destination, member->key.data) >= 0;
    }
    survey->next_column = (size_t)index + 1;
    g_array_index(survey->kinds, uint8_t, index) |= 1U << member->kind;
    if (survey->in_sample && member->kind == MEMBER_STRING)
        evidence_gather(&survey->evidence, member->text);
}

/* A key that turns up later is a bad record, so a table's columns are sought to the end. */
static bool survey_is_done(const Survey *survey, int64_t offset)
{
    if (!survey->destination)
        return offset >= SURVEY_BYTES;
    return offset >= SAMPLE_BYTES && survey->destination_found >= survey->destination->count;
}

static void conclude(Survey *survey)
{
    Schema *schema = survey->layout->layout.schema;

    for (size_t i = 0; i < schema->count; i++) {
        unsigned kinds = g_array_index(survey->kinds, uint8_t, i);

        if (kinds & 1U << MEMBER_NESTED)
            schema->fields[i].type.mark = MARK_JSON;
        else if (kinds & 1U << MEMBER_STRING)
            schema->fields[i].hint = kinds & 1U << MEMBER_BARE ? HINT_NONE : HINT_QUOTED;
    }
    survey->evidence.point = survey->evidence.comma = false;
    evidence_apply(survey->evidence, &survey->layout->spelling);
}

static bool survey_keys(JsonLayout *layout, const Schema *destination, GError **error)
{
    g_autoptr(GArray) kinds = g_array_new(FALSE, TRUE, sizeof(uint8_t));
    Survey survey = {.layout = layout, .destination = destination, .kinds = kinds};
    g_autoptr(ObjectParser) parser = object_parser_new(survey_member, &survey);
    g_autoptr(Records) records = text_file_records(layout->text, 0, error);
    ObjectCutter cutter = {records, layout->spread, 0};
    g_autofree char *first_problem = NULL;

    if (!records)
        return false;
    records->stop_offset = INT64_MAX;
    for (Cut cut = CUT_RECORD;
         cut != CUT_END && !survey_is_done(&survey, records_offset(records));) {
        Slice object;
        int64_t line;

        survey.in_sample = records_offset(records) < SAMPLE_BYTES;
        survey.next_column = 0;
        cut = object_cut(&cutter, &object, &line);
        if (cut == CUT_NEEDS_MORE && !text_file_refill(layout->text, records, error))
            return false;

        const char *problem = cut == CUT_RECORD ? object_parse(parser, object) : NULL;
        if (problem && !first_problem)
            first_problem = g_strdup_printf("line %" G_GINT64_FORMAT " %s", line, problem);
    }
    if (first_problem && layout->layout.schema->count == 0)
        return fail(error, LADLE_ERROR_DATA, "%s. Check \"format\"", first_problem);
    conclude(&survey);
    return true;
}

/* Whether the text starts an array, or an object with nothing else on its line. */
static bool is_spread(Slice sample)
{
    Scanner start = scanner_trimmed(sample);

    if (scan_char(&start, '['))
        return true;
    if (!scan_char(&start, '{'))
        return false;
    while (scan_char(&start, ' ') || scan_char(&start, '\t'))
        continue;
    return scan_char(&start, '\n') || scan_char(&start, '\r');
}

/* Takes over the schema. */
static JsonLayout *layout_open(InputFile *file, const FormatOptions *options, Schema *schema,
                               int64_t split_bytes, GError **error)
{
    JsonLayout *layout = g_new0(JsonLayout, 1);
    g_autoptr(FileLayout) base = &layout->layout;

    *base = (FileLayout){
        .file = file,
        .schema = schema,
        .named = true,
        .typed = options->written != NULL,
        .free = layout_free,
    };
    layout->columns = g_hash_table_new(g_str_hash, g_str_equal);
    layout->spelling = spelling_from_options(options->text);
    layout->text = text_file_open(file, options, error);
    if (!layout->text)
        return NULL;

    Slice sample = layout->text->sample;
    char line_end =
        !memchr(sample.data, '\n', sample.size) && memchr(sample.data, '\r', sample.size) ? '\r'
                                                                                          : '\n';
    layout->spread = is_spread(sample);
    layout->text->dialect = (Dialect){.delimiter = line_end, .line_end = line_end};
    text_file_split(layout->text, 0, 1, layout->spread ? 0 : split_bytes);
    base->split_count = layout->text->split_count;
    for (size_t i = 0; i < base->schema->count; i++)
        index_column(layout, i);
    return (JsonLayout *)g_steal_pointer(&base);
}

FileLayout *jsonl_inspect(InputFile *file, const FormatOptions *options, int64_t split_bytes,
                          GError **error)
{
    Schema *schema = options->written ? schema_copy(options->written) : schema_new(NULL);
    JsonLayout *layout = layout_open(file, options, schema, split_bytes, error);
    g_autoptr(FileLayout) base = (FileLayout *)layout;

    if (!layout || (!base->typed && !survey_keys(layout, options->destination, error)))
        return NULL;
    return g_steal_pointer(&base);
}

FileLayout *jsonl_inspect_known(InputFile *file, const FormatOptions *options, GError **error)
{
    JsonLayout *layout = layout_open(file, options, schema_copy(options->destination), 0, error);

    if (!layout)
        return NULL;
    schema_add(layout->layout.schema, "", (Type){.kind = TYPE_STRING});
    layout->gathers = true;
    return &layout->layout;
}
