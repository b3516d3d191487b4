/* The conformance suite: what holds for every format, with each of its compressions.
 * With `--write-seeds DIRECTORY`, it writes small files for the fuzzers instead. */
#include "core/convert.h"
#include "core/value_parse.h"
#include "core/value_text.h"
#include "formats/registry.h"
#include "tests/fuzz/format_fuzzer.h"

#define VALUES 3
#define ONE_SPLIT INT32_MAX

/* Values that every format holds with its default options. Their own tests go further. */
static const struct {
    const char *name, *type, *values[VALUES];
} samples[] = {
    {"flag", "boolean", {"true", "false", "true"}},
    {"tiny", "int8", {"-128", "127", "0"}},
    {"small", "int16", {"-32768", "32767", "0"}},
    {"medium", "int32", {"-2147483648", "2147483647", "0"}},
    {"big", "int64", {"-9223372036854775808", "9223372036854775807", "72057594037927936"}},
    {"single", "float", {"1.5", "-3.4028235e+38", "0.1"}},
    {"double", "double", {"0.1", "-1.7976931348623157e+308", "5e-324"}},
    {"price", "decimal(7,2)", {"-99999.99", "1.28", "0"}},
    {"wide", "decimal(38,10)", {"9999999999999999999999999999.9999999999", "-1e-10", "-1e27"}},
    {"day", "date", {"1969-12-31", "2024-02-29", "9999-12-31"}},
    {"clock", "time", {"00:00:00", "23:59:59", "12:34:56"}},
    {"at", "timestamp", {"1969-12-30 23:59:58.5", "2024-02-29 13:14:15.123456", "1970-01-01"}},
    {"instant",
     "timestamptz",
     {"1950-01-01 00:00:00Z", "2038-01-19 03:14:08.000001Z", "2000-01-01"}},
    {"unit price",
     "string",
     {"", "Zoë \"東京\" 😀", " a value that is longer than thirty-two bytes "}},
    {"document", "json", {"{\"a\":1}", "[]", "\"text\""}},
    {"uuid",
     "uuid",
     {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000000000000000000000000000",
      "ffffffffffffffffffffffffffffffff"}},
    {"raw", "binary", {"\\x00", "\\xdead00", "\\xff0a2c"}},
    {"numbers", "list<int64>", {"{}", "{1,NULL,-3}", "{NULL}"}},
    {"words", "list<string>", {"{a,\"\"}", "{}", "{NULL,\"b c\"}"}},
};

/* A file of the sample, whose first column numbers the rows. */
typedef struct {
    const Format *format;
    FormatOptions options;
    Schema *schema;
    json_t *text;
    char *path;
    GString *bytes;
    size_t rows;
    size_t padding; /* added to the strings of the second row */
} Sample;

static void sample_clear(Sample *sample)
{
    schema_free(sample->schema);
    json_decref(sample->text);
    g_free(sample->path);
    g_string_free(sample->bytes, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

static Sample sample_new(const Format *format, const char *compression, size_t rows)
{
    Sample sample = {.format = format,
                     .options = {.compression = compression, .types = "native"},
                     .schema = schema_new("sample"),
                     .bytes = g_string_new(NULL),
                     .rows = rows};
    g_autoptr(GError) error = NULL;

    schema_add(sample.schema, "id", (Type){.kind = TYPE_INT64});
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        Type type;

        g_assert_true(type_parse(samples[i].type, &type, NULL));
        if (!type.list || format->holds_lists)
            schema_add(sample.schema, samples[i].name, type);
    }
    if (format->prepare)
        format->prepare(sample.schema, &sample.options, &sample.text, &error);
    g_assert_no_error(error);
    sample.options.text = sample.text;
    sample.options.written = sample.schema;

    g_autofree char *suffix = format->suffix(&sample.options);
    sample.path = g_strconcat("part-m-00000", suffix, NULL);
    return sample;
}

static void append_value(const Sample *sample, Column *column, size_t index, size_t row)
{
    size_t choice = (row + index) % (VALUES + 1);
    const char *text = index && choice < VALUES ? samples[index - 1].values[choice] : NULL;

    if (index == 0) {
        column_append_integer(column, (int64_t)row);
    } else if (row == 1 && sample->padding &&
               type_equal(column->type, (Type){.kind = TYPE_STRING})) {
        g_autofree char *padding = g_strnfill(sample->padding, 'x');
        column_append_bytes(column, padding, sample->padding);
    } else if (text) {
        g_assert_cmpint(value_parse(column, (Slice){text, strlen(text)}), ==, FIT_EXACT);
    } else {
        column_append_null(column);
    }
}

static bool write_to(const Sample *sample, Sink *sink, GError **error)
{
    g_autoptr(BatchWriter) writer =
        sample->format->open_writer(sink, sample->schema, &sample->options, error);
    g_autoptr(Batch) batch = batch_new(sample->schema);

    for (size_t row = 0; writer && row < sample->rows;) {
        batch_clear(batch);
        for (; row < sample->rows && batch_has_room(batch, 0); row++, batch->rows++)
            for (size_t i = 0; i < sample->schema->count; i++)
                append_value(sample, &batch->columns[i], i, row);
        if (!writer->write(writer, batch, error))
            return false;
        g_assert_cmpuint(batch->faults->len, ==, 0);
    }
    return writer && writer->finish(writer, error);
}

static void write_sample(const Sample *sample)
{
    BufferSink sink = buffer_sink(sample->bytes);
    g_autoptr(GError) error = NULL;

    write_to(sample, &sink.sink, &error);
    g_assert_no_error(error);
}

static char *column_as_json(const Column *column)
{
    GString *text = g_string_new(NULL);

    for (size_t row = 0; row < column->count; row++) {
        value_append_json(text, column, row, false);
        g_string_append_c(text, ' ');
    }
    return g_string_free(text, FALSE);
}

static void assert_values(const Sample *sample, const Column *found, size_t index, size_t first)
{
    g_autoptr(Schema) pair = schema_new(NULL);

    schema_add(pair, "expected", sample->schema->fields[index].type);
    schema_add(pair, "found", sample->schema->fields[index].type);

    g_autoptr(Batch) batch = batch_new(pair);
    for (size_t row = 0; row < found->count; row++)
        append_value(sample, &batch->columns[0], index, first + row);
    column_convert(&batch->columns[1], found, false);

    g_autofree char *expected_text = column_as_json(&batch->columns[0]);
    g_autofree char *found_text = column_as_json(&batch->columns[1]);
    g_assert_cmpstr(found_text, ==, expected_text);
}

/* Reads the columns with those indexes from every split. */
static void assert_reads_back(const Sample *sample, int64_t split_bytes, const size_t *indexes,
                              size_t count)
{
    g_autoptr(InputFile) file =
        input_file_from_memory(sample->path, sample->bytes->str, sample->bytes->len);
    g_autoptr(GError) error = NULL;
    g_autoptr(FileLayout) layout =
        sample->format->inspect(file, &sample->options, split_bytes, &error);
    g_autofree ColumnPick *picks = g_new(ColumnPick, count + 1);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t rows = 0;

    g_assert_no_error(error);
    g_assert_cmpuint(layout->schema->count, ==, sample->schema->count);
    for (size_t i = 0; i < count; i++) {
        picks[i] = (ColumnPick){indexes[i], sample->schema->fields[indexes[i]].type};
        if (layout->named)
            g_assert_cmpstr(layout->schema->fields[indexes[i]].name, ==,
                            sample->schema->fields[indexes[i]].name);
    }
    for (size_t split = 0; split < layout->split_count; split++) {
        g_autoptr(BatchReader) reader =
            sample->format->open_reader(layout, split, picks, count, &error);
        g_assert_no_error(error);

        g_autoptr(Batch) batch = batch_new(reader->schema);
        for (; reader->read(reader, batch, &error) && batch->rows; batch_clear(batch)) {
            assert_batch_is_sound(batch);
            g_assert_cmpuint(batch->faults->len, ==, 0);
            g_assert_true(
                g_hash_table_add(places, sample->format->locate(layout, batch->positions[0])));
            for (size_t i = 0; i < count; i++)
                assert_values(sample, &batch->columns[i], indexes[i], rows);
            rows += batch->rows;
        }
        g_assert_no_error(error);
    }
    g_assert_cmpuint(rows, ==, sample->rows);
}

static void assert_all_reads_back(const Sample *sample, int64_t split_bytes)
{
    size_t indexes[G_N_ELEMENTS(samples) + 1];

    for (size_t i = 0; i < sample->schema->count; i++)
        indexes[i] = i;
    assert_reads_back(sample, split_bytes, indexes, sample->schema->count);
}

static void test_compressions(const void *data)
{
    const Format *format = data;

    for (const char *const *compression = format->compressions; *compression; compression++) {
        g_auto(Sample) sample = sample_new(format, *compression, 1500);

        write_sample(&sample);
        assert_all_reads_back(&sample, (int64_t)sample.bytes->len / 3);
    }
}

static void test_splits(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, NULL, NULL), 6000);
    g_auto(Sample) small = sample_new(data, sample.options.compression, 5);

    write_sample(&sample);
    assert_reads_back(&sample, (int64_t)sample.bytes->len / 11, (size_t[]){0}, 1);
    write_sample(&small);
    for (int64_t split_bytes = 1; split_bytes < 40; split_bytes += 3)
        assert_reads_back(&small, split_bytes, (size_t[]){0}, 1);
}

static void test_picks(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, NULL, NULL), 50);

    write_sample(&sample);
    assert_reads_back(&sample, ONE_SPLIT, (size_t[]){14, 0, 8}, 3);
    assert_reads_back(&sample, ONE_SPLIT, NULL, 0);
}

static void test_no_rows(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, NULL, NULL), 0);

    write_sample(&sample);
    /* Nobody opens a file of no bytes. */
    if (sample.bytes->len > 0)
        assert_all_reads_back(&sample, ONE_SPLIT);
}

static void test_large_row(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, NULL, NULL), 4);

    sample.padding = 3 << 20;
    write_sample(&sample);
    assert_all_reads_back(&sample, 1 << 20);
}

static void test_recognised(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, NULL, NULL), 5);

    write_sample(&sample);
    g_assert_true(sample.format->recognises(
        sample.path, (Slice){sample.bytes->str, MIN(sample.bytes->len, 4096)}));
}

static bool write_nothing(Sink *sink, const void *data, size_t size, GError **error)
{
    return fail(error, LADLE_ERROR_NO_SPACE, "full");
}

static void test_full_disk(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, NULL, NULL), 5);
    g_autoptr(GError) error = NULL;

    g_assert_false(write_to(&sample, &(Sink){write_nothing}, &error));
    g_assert_error(error, LADLE_ERROR, LADLE_ERROR_NO_SPACE);
}

/* A file whose nth opening or read fails. The others work, which lets an overlooked error show. */
typedef struct {
    InputFile base;
    InputFile *sound;
    int calls_left;
} FailingFile;

typedef struct {
    Source base;
    Source *sound;
    FailingFile *file;
} FailingSource;

static bool is_spared(FailingFile *file, GError **error)
{
    return --file->calls_left != 0 || fail(error, LADLE_ERROR_UNAVAILABLE, "the store is gone");
}

static gssize read_or_fail(Source *base, void *data, size_t size, GError **error)
{
    FailingSource *source = (FailingSource *)base;

    return is_spared(source->file, error) ? source->sound->read(source->sound, data, size, error)
                                          : -1;
}

static void free_failing_source(Source *base)
{
    source_free(((FailingSource *)base)->sound);
    g_free(base);
}

static Source *open_or_fail(InputFile *base, int64_t offset, int64_t length, GError **error)
{
    FailingFile *file = (FailingFile *)base;

    if (!is_spared(file, error))
        return NULL;

    FailingSource source = {{read_or_fail, free_failing_source},
                            file->sound->open(file->sound, offset, length, error),
                            file};
    return g_memdup2(&source, sizeof source);
}

/* Returns -1 on an error. */
static gssize count_rows(const Sample *sample, InputFile *file, GError **error)
{
    g_autoptr(FileLayout) layout =
        sample->format->inspect(file, &sample->options, file->size / 2 + 1, error);
    ColumnPick picks[] = {{0, sample->schema->fields[0].type},
                          {14, sample->schema->fields[14].type}};
    gssize rows = 0;

    for (size_t split = 0; layout && split < layout->split_count; split++) {
        g_autoptr(BatchReader) reader =
            sample->format->open_reader(layout, split, picks, G_N_ELEMENTS(picks), error);
        if (!reader)
            return -1;

        g_autoptr(Batch) batch = batch_new(reader->schema);
        do {
            batch_clear(batch);
            if (!reader->read(reader, batch, error))
                return -1;
            rows += (gssize)batch->rows;
        } while (batch->rows);
    }
    return layout ? rows : -1;
}

/* The store's error must come through with its class, by which a run knows to try again. */
static void assert_failed_reads_show(const Format *format, const char *compression)
{
    g_auto(Sample) sample = sample_new(format, compression, 300);

    sample.padding = 1 << 20;
    write_sample(&sample);

    g_autoptr(InputFile) sound =
        input_file_from_memory(sample.path, sample.bytes->str, sample.bytes->len);
    for (int nth = 1;; nth++) {
        FailingFile file = {{sound->path, sound->size, open_or_fail, NULL}, sound, nth};
        g_autoptr(GError) error = NULL;
        gssize rows = count_rows(&sample, &file.base, &error);

        if (file.calls_left > 0) {
            g_assert_cmpint(rows, ==, (gssize)sample.rows);
            return;
        }
        g_assert_cmpint(rows, ==, -1);
        g_assert_error(error, LADLE_ERROR, LADLE_ERROR_UNAVAILABLE);
        g_assert_nonnull(strstr(error->message, "the store is gone"));
    }
}

static void test_failed_reads(const void *data)
{
    assert_failed_reads_show(data, "none");
    assert_failed_reads_show(data, "zstd");
}

static void test_damage(const void *data)
{
    g_auto(Sample) sample = sample_new(data, format_compression(data, "none", NULL), 4);

    write_sample(&sample);
    for (size_t at = 0; at < sample.bytes->len; at += 7) {
        uint8_t *bytes = (uint8_t *)sample.bytes->str;

        fuzz_format(sample.format->name, sample.path, &sample.options, bytes, at);
        bytes[at] ^= 0x91;
        fuzz_format(sample.format->name, sample.path, &sample.options, bytes, sample.bytes->len);
        bytes[at] ^= 0x91;
    }
}

static void write_seeds(const Format *format, const char *parent)
{
    g_autofree char *directory = g_build_filename(parent, format->name, NULL);

    g_mkdir_with_parents(directory, 0777);
    for (const char *const *compression = format->compressions; *compression; compression++) {
        g_auto(Sample) sample = sample_new(format, *compression, 6);
        g_autofree char *path = g_build_filename(directory, *compression, NULL);

        write_sample(&sample);
        g_assert_true(g_file_set_contents_full(path, sample.bytes->str, (gssize)sample.bytes->len,
                                               G_FILE_SET_CONTENTS_NONE, 0666, NULL));
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {
        {"compressions", test_compressions},
        {"splits", test_splits},
        {"picks", test_picks},
        {"no-rows", test_no_rows},
        {"large-row", test_large_row},
        {"recognised", test_recognised},
        {"full-disk", test_full_disk},
        {"failed-reads", test_failed_reads},
        {"damage", test_damage},
    };

    if (argc == 3 && g_str_equal(argv[1], "--write-seeds")) {
        for (const Format *const *format = format_list(); *format; format++)
            write_seeds(*format, argv[2]);
        return 0;
    }
    g_test_init(&argc, &argv, NULL);
    for (const Format *const *format = format_list(); *format; format++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
            g_autofree char *path = g_strdup_printf("/%s/%s", (*format)->name, tests[i].name);
            g_test_add_data_func(path, *format, tests[i].run);
        }
    }
    return g_test_run();
}
