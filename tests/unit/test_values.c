#include <math.h>

#include "core/convert.h"
#include "core/value_parse.h"
#include "core/value_text.h"

#define NOT_HELD NULL

/* A batch of one column. */
typedef struct {
    Schema *schema;
    Batch *batch;
    Column *column;
} Holder;

static Holder holder_new(const char *type_text)
{
    Schema *schema = schema_new(NULL);
    Type type;

    g_assert_true(type_parse(type_text, &type, NULL));
    schema_add(schema, "v", type);

    Batch *batch = batch_new(schema);
    return (Holder){schema, batch, batch->columns};
}

static void holder_clear(Holder *holder)
{
    batch_free(holder->batch);
    schema_free(holder->schema);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holder, holder_clear)

static char *last_text(const Column *column)
{
    GString *text = g_string_new(NULL);

    value_append_text(text, column, column->count - 1);
    return g_string_free(g_string_truncate(text, text->len), FALSE);
}

static void test_parsing(void)
{
    static const struct {
        const char *type, *text, *shown;
        Fit fit;
    } cases[] = {
        {"boolean", " YES ", "true", FIT_EXACT},
        {"boolean", "2", NOT_HELD, FIT_NONE},
        {"int16", "-32768", "-32768", FIT_EXACT},
        {"int16", "32768", NOT_HELD, FIT_NONE},
        {"int32", "1e3", "1000", FIT_EXACT},
        {"int32", "1.5", "1", FIT_CUT},
        {"int32", "", NOT_HELD, FIT_NONE},
        {"int64", "-9223372036854775808", "-9223372036854775808", FIT_EXACT},
        {"int64", "9223372036854775808", NOT_HELD, FIT_NONE},
        {"decimal(5,2)", "-.5", "-0.50", FIT_EXACT},
        {"decimal(5,2)", "1.2300000000000000000000000000000000000000000", "1.23", FIT_EXACT},
        {"decimal(5,2)", "1.239", "1.23", FIT_CUT},
        {"decimal(5,2)", "1000", NOT_HELD, FIT_NONE},
        {"decimal(5,2)", "1e99999999999999999999", NOT_HELD, FIT_NONE},
        {"decimal(38,38)", "0.99999999999999999999999999999999999999",
         "0.99999999999999999999999999999999999999", FIT_EXACT},
        {"double", "-inf", "-Infinity", FIT_EXACT},
        {"double", "5e-324", "5e-324", FIT_EXACT},
        {"float", "1e39", NOT_HELD, FIT_NONE},
        {"date", "0044-03-15 BC", "0044-03-15 BC", FIT_EXACT},
        {"date", "2023-02-29", NOT_HELD, FIT_NONE},
        {"date", "2024-02-29 12:00", "2024-02-29", FIT_CUT},
        {"time", "24:00:00", "24:00:00", FIT_EXACT},
        {"time", "01:02:03.1234567", "01:02:03.123456", FIT_CUT},
        {"timestamp", "1969-12-31T23:59:59.5", "1969-12-31 23:59:59.5", FIT_EXACT},
        {"timestamp", "2024-01-01 00:00+02", NOT_HELD, FIT_NONE},
        {"timestamptz", "2024-01-01T00:00:00+05:45", "2023-12-31 18:15:00+00", FIT_EXACT},
        {"timestamptz", "294276-12-31 00:00Z", NOT_HELD, FIT_NONE},
        {"uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
         FIT_EXACT},
        {"json", "{\"a\":", NOT_HELD, FIT_NONE},
        {"string", "\xff", NOT_HELD, FIT_NONE},
        {"binary", "\\xDEad", "\\xdead", FIT_EXACT},
        {"list<string>", "{a,NULL,\"NULL\",\"b \\\" c\",\"\"}",
         "{a,NULL,\"NULL\",\"b \\\" c\",\"\"}", FIT_EXACT},
        {"list<string>", "{a\\,b, \\NULL ,c\\  , \\\\,\\{\\\"}",
         "{\"a,b\",\"NULL\",\"c \",\"\\\\\",\"{\\\"\"}", FIT_EXACT},
        {"list<string>", "{a\\}", NOT_HELD, FIT_NONE},
        {"list<string>", "{a\\", NOT_HELD, FIT_NONE},
        {"list<string>", "{a,,b}", NOT_HELD, FIT_NONE},
        {"binary", "\\x0g", NOT_HELD, FIT_NONE},
        {"binary", "\\xg0", NOT_HELD, FIT_NONE},
        {"binary", "\\x012", NOT_HELD, FIT_NONE},
        {"list<int32>", "[1, null]", "{1,NULL}", FIT_EXACT},
        {"list<int32>", "{{1},{2}}", NOT_HELD, FIT_NONE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Holder) holder = holder_new(cases[i].type);
        Fit fit = value_parse(holder.column, (Slice){cases[i].text, strlen(cases[i].text)});
        g_autofree char *shown = holder.column->count ? last_text(holder.column) : NULL;

        g_test_message("%s %s", cases[i].type, cases[i].text);
        g_assert_cmpstr(shown, ==, cases[i].shown);
        g_assert_cmpint(fit, ==, cases[i].fit);
    }
}

static void test_conversions(void)
{
    static const struct {
        const char *from, *text, *to, *shown;
        guint faults;
    } cases[] = {
        {"int64", "128", "int8", NOT_HELD, 1},
        {"int64", "9007199254740992", "double", "9.007199254740992e+15", 0},
        {"int64", "9007199254740993", "double", "9.007199254740992e+15", 1},
        {"double", "0.1", "decimal(3,2)", "0.10", 0},
        {"double", "0.30000000000000004", "float", "0.3", 1},
        {"double", "NaN", "int32", NOT_HELD, 1},
        {"decimal(4,2)", "NaN", "decimal(4,2)", NOT_HELD, 1},
        {"date", "2024-02-29", "timestamptz", "2024-02-29 00:00:00+00", 0},
        {"list<int32>", "{1,NULL}", "json", "[1,null]", 0},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Holder) from = holder_new(cases[i].from);
        g_auto(Holder) to = holder_new(cases[i].to);

        g_test_message("%s %s", cases[i].from, cases[i].text);
        value_parse_or_report(from.column, (Slice){cases[i].text, strlen(cases[i].text)});
        column_convert(to.column, from.column, false);

        g_autofree char *shown = to.column->valid[0] ? last_text(to.column) : NULL;
        g_assert_cmpstr(shown, ==, cases[i].shown);
        g_assert_cmpuint(to.batch->faults->len, ==, cases[i].faults);
    }
}

static void test_text_reads_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);

    for (int round = 0; round < 5000; round++) {
        uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        int64_t value = (int64_t)bits >> g_rand_int_range(random, 1, 64);
        const char *type = (const char *[]){"int64", "timestamp", "double"}[round % 3];
        g_auto(Holder) holder = holder_new(type);

        column_append_integer(holder.column, value);
        if (round % 3 == 2 && isnan(holder.column->doubles[0]))
            continue;

        g_autofree char *text = last_text(holder.column);
        g_assert_cmpint(value_parse(holder.column, (Slice){text, strlen(text)}), ==, FIT_EXACT);
        g_assert_cmpint(holder.column->integers[1], ==, value);
    }
}

static void test_calendar_agrees_with_glib(void)
{
    for (guint32 julian = 1; julian < 1000000; julian += 7) {
        GDate date;
        int64_t days = (int64_t)julian - 719163;
        CivilDate civil = civil_from_days(days);

        g_date_clear(&date, 1);
        g_date_set_julian(&date, julian);
        g_assert_cmpint(civil.year, ==, g_date_get_year(&date));
        g_assert_cmpint(civil.month, ==, g_date_get_month(&date));
        g_assert_cmpint(civil.day, ==, g_date_get_day(&date));
        g_assert_cmpint(days_from_civil(civil), ==, days);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/values/parsing", test_parsing);
    g_test_add_func("/values/conversions", test_conversions);
    g_test_add_func("/values/text reads back", test_text_reads_back);
    g_test_add_func("/values/calendar agrees with GLib", test_calendar_agrees_with_glib);
    return g_test_run();
}
