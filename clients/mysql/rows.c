/* Connector/C sends the statement and frames the packets. Rows are decoded here, straight from its
 * buffer into the columns. */
#include "clients/mysql/rows.h"

#include "clients/mysql/values.h"

#define END_OF_ROWS 0xfe
/* A row starts with a zero byte, and its bitmap of NULLs with two spare bits. */
#define NULL_BITS_START 10
#define DAYS_TO_1901 INT64_C(-25202)

/* How a value travels. The integers' are their sizes. */
typedef enum {
    WIRE_INT8 = 1,
    WIRE_INT16 = 2,
    WIRE_INT32 = 4,
    WIRE_INT64 = 8,
    WIRE_FLOAT,
    WIRE_DOUBLE,
    WIRE_INSTANT,
    /* These start with their length. */
    WIRE_DECIMAL,
    WIRE_DATE,
    WIRE_TIME,
    WIRE_BITS,
    WIRE_BYTES,
} Wire;

typedef struct {
    Wire wire;
    bool is_signed;
    MyType type;
} Decoder;

struct MyRows {
    MySession *my;
    MYSQL_STMT *statement;
    Decoder *decoders; /* made at the first read */
    bool ended;
};

static MYSQL_STMT *fail_statement(MySession *my, MYSQL_STMT *statement, GError **error)
{
    my_fail_with(my, mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement),
                 mysql_stmt_error(statement), error);
    mysql_stmt_close(statement);
    return NULL;
}

static MYSQL_STMT *prepare(MySession *my, const char *sql, GError **error)
{
    if (!cancel_check(my->sql.session.cancel, error))
        return NULL;

    MYSQL_STMT *statement = mysql_stmt_init(my_link(my));
    if (mysql_stmt_prepare(statement, sql, strlen(sql)) != 0)
        return fail_statement(my, statement, error);
    if (mysql_stmt_param_count(statement) == 0)
        return statement;
    mysql_stmt_close(statement);
    return fail_null(error, LADLE_ERROR_INVALID, "the SQL has a ?, and nothing gives it a value");
}

static Schema *schema_of(const MySession *my, MYSQL_STMT *statement)
{
    return my_result_schema(my, mariadb_stmt_fetch_fields(statement),
                            mysql_stmt_field_count(statement));
}

Schema *my_describe(MySession *my, const char *sql, GError **error)
{
    MYSQL_STMT *statement = prepare(my, sql, error);

    if (!statement)
        return NULL;

    Schema *schema = schema_of(my, statement);
    mysql_stmt_close(statement);
    return schema;
}

MyRows *my_rows_open(MySession *my, const char *sql, GError **error)
{
    MYSQL_STMT *statement = prepare(my, sql, error);

    if (statement && mysql_stmt_execute(statement) != 0)
        statement = fail_statement(my, statement, error);
    if (!statement)
        return NULL;

    MyRows *rows = g_new(MyRows, 1);
    *rows = (MyRows){my, statement, .ended = mysql_stmt_field_count(statement) == 0};
    return rows;
}

Schema *my_rows_schema(const MyRows *rows)
{
    return schema_of(rows->my, rows->statement);
}

static Wire wire_of(enum enum_field_types type)
{
    static const Wire wires[256] = {
        [MYSQL_TYPE_TINY] = WIRE_INT8,       [MYSQL_TYPE_SHORT] = WIRE_INT16,
        [MYSQL_TYPE_YEAR] = WIRE_INT16,      [MYSQL_TYPE_INT24] = WIRE_INT32,
        [MYSQL_TYPE_LONG] = WIRE_INT32,      [MYSQL_TYPE_LONGLONG] = WIRE_INT64,
        [MYSQL_TYPE_FLOAT] = WIRE_FLOAT,     [MYSQL_TYPE_DOUBLE] = WIRE_DOUBLE,
        [MYSQL_TYPE_DECIMAL] = WIRE_DECIMAL, [MYSQL_TYPE_NEWDECIMAL] = WIRE_DECIMAL,
        [MYSQL_TYPE_DATE] = WIRE_DATE,       [MYSQL_TYPE_NEWDATE] = WIRE_DATE,
        [MYSQL_TYPE_DATETIME] = WIRE_DATE,   [MYSQL_TYPE_TIMESTAMP] = WIRE_DATE,
        [MYSQL_TYPE_TIME] = WIRE_TIME,       [MYSQL_TYPE_BIT] = WIRE_BITS,
    };

    return wires[type & 0xff] ?: WIRE_BYTES;
}

static bool carries(Wire wire, const MyType *type)
{
    switch (type->kind) {
    case MY_INTEGER:
    case MY_YEAR:
    case MY_BIT:
        return wire <= WIRE_INT64 || wire == WIRE_BITS || wire == WIRE_DECIMAL;
    case MY_REAL:
        return wire == (type->native.kind == TYPE_FLOAT ? WIRE_FLOAT : WIRE_DOUBLE);
    case MY_DECIMAL:
        return wire == WIRE_DECIMAL;
    case MY_DATE:
    case MY_DATETIME:
    case MY_TIMESTAMP:
        return wire == WIRE_DATE || wire == WIRE_INSTANT;
    default:
        return wire == (type->kind == MY_TIME ? WIRE_TIME : WIRE_BYTES);
    }
}

static bool choose_decoders(MyRows *rows, const Schema *schema, GError **error)
{
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(rows->statement);

    if (mysql_stmt_field_count(rows->statement) != schema->count)
        return fail(error, LADLE_ERROR_CONFLICT, "its columns have changed; run it again");
    rows->decoders = g_new(Decoder, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        Decoder *decoder = &rows->decoders[i];

        *decoder = (Decoder){wire_of(fields[i].type), !(fields[i].flags & UNSIGNED_FLAG),
                             my_type_parse(schema->fields[i].source_type)};
        decoder->type.zero_as_null = rows->my->url->zero_as_null;
        if (decoder->type.kind == MY_TIMESTAMP && decoder->wire == WIRE_INT64)
            decoder->wire = WIRE_INSTANT;
        /* MySQL sends what a function makes of a BIT as digits, and marks that as binary. */
        if (decoder->wire == WIRE_BITS && fields[i].flags & BINARY_FLAG)
            decoder->wire = WIRE_DECIMAL;
        if (!carries(decoder->wire, &decoder->type))
            return fail(error, LADLE_ERROR_CONFLICT,
                        "column \"%s\" does not arrive as the %s that it was described as; run it "
                        "again, or CAST it",
                        schema->fields[i].name, schema->fields[i].source_type);
    }
    return true;
}

/* The bytes of the next value; `data` is NULL if the row is too short for it. */
static inline Slice take_value(Wire wire, const uint8_t **cursor, const uint8_t *end)
{
    const uint8_t *next = *cursor;
    uint64_t size = wire <= WIRE_INT64 ? wire : wire == WIRE_FLOAT ? 4 : 8;

    if (wire >= WIRE_DECIMAL) {
        if (G_UNLIKELY(next == end))
            return (Slice){0};
        size = *next++;
        if (G_UNLIKELY(size > 0xfa)) {
            ptrdiff_t width = size == 0xfc ? 2 : size == 0xfd ? 3 : 8;
            uint8_t bytes[8] = {0};

            if (end - next < width)
                return (Slice){0};
            size = load_le64(memcpy(bytes, next, (size_t)width));
            next += width;
        }
    }
    if (G_UNLIKELY(size > (uint64_t)(end - next)))
        return (Slice){0};
    *cursor = next + size;
    return (Slice){(const char *)next, size};
}

/* Of the hour, the minute and the second, and then perhaps microseconds. */
static inline int64_t micros_at(Slice value, size_t start)
{
    const uint8_t *parts = (const uint8_t *)value.data + start;

    if (value.size < start + 3)
        return 0;
    return (parts[0] * 3600 + parts[1] * 60 + parts[2]) * MICROS_PER_SECOND +
           (value.size >= start + 7 ? load_le32(parts + 3) : 0);
}

static inline CivilDate date_of(Slice value)
{
    const uint8_t *parts = (const uint8_t *)value.data;

    return value.size < 4 ? (CivilDate){0} : (CivilDate){load_le16(parts), parts[2], parts[3]};
}

static int64_t duration_of(Slice value)
{
    if (value.size < 8)
        return 0;

    int64_t micros = load_le16(value.data + 1) * MICROS_PER_DAY + micros_at(value, 5);
    return value.data[0] ? -micros : micros;
}

static inline void decode_integer(Column *column, const Decoder *decoder, int64_t value)
{
    if (G_LIKELY(column->storage == STORAGE_INTEGER))
        column_append_integer(column, value);
    else
        my_append_integer(column, &decoder->type, value);
}

/* From 1901 to 2099 each fourth year is a leap year, whose extra day takes the slow way. */
static inline void decode_date(Column *column, const MyType *type, CivilDate date, int64_t micros)
{
    static const int16_t days_before[] = {0,   0,   31,  59,  90,  120, 151,
                                          181, 212, 243, 273, 304, 334, 365};
    unsigned years = (unsigned)date.year - 1901, month = (unsigned)date.month;

    if (G_UNLIKELY(column->storage != STORAGE_INTEGER || years >= 199 || month - 1 >= 12 ||
                   (unsigned)date.day - 1 >=
                       (unsigned)(days_before[month + 1] - days_before[month])))
        return my_append_date(column, type, date, micros);

    int64_t days =
        DAYS_TO_1901 + years * 365 + (years + (month > 2)) / 4 + days_before[month] + date.day - 1;
    column_append_integer(column, type->kind == MY_DATE ? days : days * MICROS_PER_DAY + micros);
}

static inline bool is_ascii(Slice text)
{
    uint64_t bits = 0;

    if (text.size < 8) {
        for (size_t i = 0; i < text.size; i++)
            bits |= (uint8_t)text.data[i];
    } else {
        for (size_t i = 0; i + 8 < text.size; i += 8)
            bits |= load_le64(text.data + i);
        bits |= load_le64(text.data + text.size - 8);
    }
    return !(bits & UINT64_C(0x8080808080808080));
}

static inline void decode_text(Column *column, Slice text, const uint8_t *buffer_end)
{
    /* A short one moves in one fixed piece. */
    if (G_LIKELY(buffer_end - (const uint8_t *)text.data >= BYTES_SLACK)) {
        bytes_commit(column->bytes, bytes_copy_padded(bytes_reserve(column->bytes, text.size),
                                                      text.data, text.size));
        column_end_bytes(column);
    } else {
        column_append_bytes(column, text.data, text.size);
    }
}

static inline void decode_value(Column *column, const Decoder *decoder, Slice value,
                                const uint8_t *buffer_end)
{
    const MyType *type = &decoder->type;
    union {
        uint64_t long_bits;
        uint32_t short_bits;
        double as_double;
        float as_float;
    } real;

    switch (decoder->wire) {
    case WIRE_INT8:
        return decode_integer(column, decoder,
                              decoder->is_signed ? (int8_t)*value.data : (uint8_t)*value.data);
    case WIRE_INT16:
        return decode_integer(column, decoder,
                              decoder->is_signed ? (int16_t)load_le16(value.data)
                                                 : load_le16(value.data));
    case WIRE_INT32:
        return decode_integer(column, decoder,
                              decoder->is_signed ? (int32_t)load_le32(value.data)
                                                 : (int64_t)load_le32(value.data));
    case WIRE_INT64:
        return decode_integer(column, decoder, (int64_t)load_le64(value.data));
    case WIRE_BITS:
        return decode_integer(column, decoder, my_bits_of(value));
    case WIRE_FLOAT:
        real.short_bits = load_le32(value.data);
        return my_append_float(column, real.as_float);
    case WIRE_DOUBLE:
        real.long_bits = load_le64(value.data);
        return my_append_double(column, real.as_double);
    case WIRE_INSTANT:
        return my_append_instant(column, type, (int64_t)load_le64(value.data));
    case WIRE_DECIMAL:
        return my_append_decimal(column, value);
    case WIRE_DATE:
        return decode_date(column, type, date_of(value), micros_at(value, 4));
    case WIRE_TIME:
        return my_append_duration(column, type, duration_of(value));
    case WIRE_BYTES:
        if (type->kind <= MY_SET && is_ascii(value))
            return decode_text(column, value, buffer_end);
        return my_append_bytes(column, type, value);
    }
}

static bool decode_row(const Decoder *decoders, Batch *batch, const NET *net, size_t size)
{
    const uint8_t *packet = net->read_pos;
    size_t count = batch->schema->count;
    size_t header = (NULL_BITS_START + count + 7) / 8;

    if (size < header)
        return false;

    const uint8_t *next = packet + header;
    for (size_t i = 0, bit = NULL_BITS_START; i < count; i++, bit++) {
        if (packet[bit / 8] >> bit % 8 & 1) {
            column_append_null(&batch->columns[i]);
            continue;
        }

        Slice value = take_value(decoders[i].wire, &next, packet + size);
        if (G_UNLIKELY(!value.data))
            return false;
        decode_value(&batch->columns[i], &decoders[i], value, net->buff_end);
    }
    batch->rows++;
    return next == packet + size;
}

/* Tells Connector/C what it would have learnt from the last packet. */
static void end_rows(MyRows *rows, const uint8_t *packet, size_t size)
{
    MYSQL *link = rows->my->link;

    rows->ended = true;
    rows->my->in_bulk = false;
    link->status = MYSQL_STATUS_READY;
    if (size >= 5) {
        link->warning_count = load_le16(packet + 1);
        link->server_status = load_le16(packet + 3);
    }
}

bool my_rows_read(MyRows *rows, Batch *batch, GError **error)
{
    MYSQL *link = my_link(rows->my);

    if (!rows->ended && !rows->decoders && !choose_decoders(rows, batch->schema, error))
        return false;
    for (size_t bytes = 0; !rows->ended && batch_has_room(batch, bytes);) {
        size_t size = mysql_net_read_packet(link);

        if (size == packet_error) {
            end_rows(rows, NULL, 0);
            return my_fail(rows->my, error);
        }
        if (link->net.read_pos[0] == END_OF_ROWS)
            end_rows(rows, link->net.read_pos, size);
        else if (!decode_row(rows->decoders, batch, &link->net, size))
            return fail(error, LADLE_ERROR_FAILED, "the server sent a malformed row");
        bytes += size;
    }
    rows->my->in_bulk = !rows->ended;
    return true;
}

bool my_rows_close(MyRows *rows)
{
    MySession *my = rows->my;
    bool sound = rows->ended && mysql_errno(my->link) == 0;

    /* Closing the statement would otherwise read the rest. */
    if (!rows->ended)
        my_abandon(my);
    my_link(my);
    mysql_stmt_close(rows->statement);
    g_free(rows->decoders);
    g_free(rows);
    return sound;
}
