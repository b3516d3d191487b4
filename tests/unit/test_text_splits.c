/* However a text file is split, and in whatever order the splits are opened, each row is read once
 * and knows its line. */
#include "formats/registry.h"

#define ROWS 400

typedef struct {
    const char *format, *text;
} Case;

static Batch *random_rows(const Schema *schema, GRand *random)
{
    static const char characters[] = "\n\n\"\",\\\ra1";
    Batch *batch = batch_new(schema);

    for (; batch->rows < ROWS; batch->rows++) {
        column_append_integer(&batch->columns[0], (int64_t)batch->rows);
        for (int left = g_rand_int_range(random, 0, batch->rows % 50 ? 8 : 300); left > 0; left--)
            bytes_append(batch->columns[1].bytes,
                         &characters[g_rand_int_range(random, 0, sizeof characters - 1)], 1);
        for (int left = batch->rows == ROWS / 2 ? 300 : 0; left > 0; left--)
            bytes_append(batch->columns[1].bytes, left % 100 ? "\\" : "\n", 1);
        column_end_bytes(&batch->columns[1]);
    }
    return batch;
}

/* Returns how many rows the split has. */
static size_t check_split(const Format *format, const FileLayout *layout, size_t split,
                          const Batch *rows, const size_t *lines, bool *seen)
{
    const ColumnPick picks[] = {{0, rows->columns[0].type}, {1, rows->columns[1].type}};
    g_autoptr(BatchReader) reader = format->open_reader(layout, split, picks, 2, NULL);
    g_autoptr(Batch) batch = batch_new(reader->schema);

    g_assert_true(reader->read(reader, batch, NULL));
    g_assert_cmpuint(batch->faults->len, ==, 0);
    for (size_t i = 0; i < batch->rows; i++) {
        size_t row = (size_t)batch->columns[0].integers[i];
        g_autofree char *place = format->locate(layout, batch->positions[i]);
        g_autofree char *expected = g_strdup_printf("line %zu", lines[row]);

        g_assert_false(seen[row]);
        seen[row] = true;
        g_assert_true(
            slice_equal(column_bytes(&batch->columns[1], i), column_bytes(&rows->columns[1], row)));
        g_assert_cmpstr(place, ==, expected);
    }
    return batch->rows;
}

static void test_splits(const void *data)
{
    const Case *test = data;
    const Format *format = format_named(test->format, NULL);
    g_autoptr(json_t) text = json_loads(test->text, 0, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Schema) schema = schema_new(NULL);
    g_autoptr(GString) bytes = g_string_new(NULL);
    BufferSink sink = buffer_sink(bytes);
    FormatOptions options = {.text = text, .written = schema};
    size_t lines[ROWS] = {g_str_equal(test->format, "csv") ? 2 : 1};

    schema_add(schema, "id", (Type){.kind = TYPE_INT32});
    schema_add(schema, "s", (Type){.kind = TYPE_STRING});

    g_autoptr(Batch) rows = random_rows(schema, random);
    g_autoptr(BatchWriter) writer = format->open_writer(&sink.sink, schema, &options, NULL);
    g_assert_true(writer->write(writer, rows, NULL) && writer->finish(writer, NULL));
    for (size_t row = 1; row < ROWS; row++) {
        Slice before = column_bytes(&rows->columns[1], row - 1);

        lines[row] = lines[row - 1] + 1;
        for (size_t i = 0; i < before.size && !format->holds_lists; i++)
            lines[row] += before.data[i] == '\n';
    }

    g_autoptr(InputFile) file = input_file_from_memory("file", bytes->str, bytes->len);
    for (int64_t split_bytes = 7; split_bytes < 1000; split_bytes += split_bytes / 2) {
        g_autoptr(FileLayout) layout = format->inspect(file, &options, split_bytes, NULL);
        bool seen[ROWS] = {0};
        size_t count = 0;

        g_assert_cmpuint(layout->split_count, >, 1);
        for (size_t i = 0; i < layout->split_count; i++)
            count += check_split(format, layout, split_bytes % 2 ? i : layout->split_count - 1 - i,
                                 rows, lines, seen);
        g_assert_cmpuint(count, ==, ROWS);
    }
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {"csv", "{}"},
        {"csv", "{\"escape\":\"\\\\\", \"line_end\":\"\\r\\n\"}"},
        {"text", "{\"escape\":\"\\\\\"}"},
        {"text", "{\"escape\":\"\\\\\", \"quote\":\"\\\"\"}"},
        {"jsonl", "{}"},
    };

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdup_printf("/text_splits/%zu-%s", i, cases[i].format);
        g_test_add_data_func(path, &cases[i], test_splits);
    }
    return g_test_run();
}
