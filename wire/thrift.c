#include "wire/thrift.h"

#define COMPACT_TRUE 1
#define COMPACT_FALSE 2
#define LONG_LIST 15

#define BINARY_CALL 0x80010001
#define BINARY_REPLY 0x80010002
#define BINARY_EXCEPTION 0x80010003

/* A ThriftType is the compact protocol's code. These are the binary protocol's, and back. */
static const uint8_t binary_codes[] = {
    [THRIFT_BOOL] = 2, [THRIFT_BYTE] = 3, [THRIFT_DOUBLE] = 4,  [THRIFT_I16] = 6,
    [THRIFT_I32] = 8,  [THRIFT_I64] = 10, [THRIFT_BINARY] = 11, [THRIFT_STRUCT] = 12,
    [THRIFT_MAP] = 13, [THRIFT_SET] = 14, [THRIFT_LIST] = 15,   [THRIFT_UUID] = 16,
};

static int type_of_binary_code(int code)
{
    const uint8_t *found = memchr(binary_codes, code, sizeof binary_codes);

    return found ? (int)(found - binary_codes) : 0;
}

static void put_byte(ThriftWriter *writer, int byte)
{
    g_string_append_c(writer->out, (char)byte);
}

static void put_varint(ThriftWriter *writer, uint64_t value)
{
    bytes_commit(writer->out, varint_put(bytes_reserve(writer->out, VARINT_BYTES), value));
}

static void put_big_endian(ThriftWriter *writer, uint64_t value, size_t size)
{
    char bytes[sizeof value];

    bytes_append(writer->out, store_be64(bytes, value) - size, size);
}

static void put_integer(ThriftWriter *writer, int64_t value, size_t size)
{
    if (writer->is_binary)
        put_big_endian(writer, (uint64_t)value, size);
    else
        put_varint(writer, zigzag_encode(value));
}

static void put_size(ThriftWriter *writer, size_t size)
{
    if (writer->is_binary)
        put_big_endian(writer, size, 4);
    else
        put_varint(writer, size);
}

static void put_field(ThriftWriter *writer, int id, int type)
{
    if (id == THRIFT_ITEM)
        return;
    if (writer->is_binary) {
        put_byte(writer, binary_codes[type]);
        put_big_endian(writer, (uint64_t)id, 2);
        return;
    }

    int step = id - writer->last_id[writer->depth];
    if (step > 0 && step <= 15) {
        put_byte(writer, step << 4 | type);
    } else {
        put_byte(writer, type);
        put_varint(writer, zigzag_encode(id));
    }
    writer->last_id[writer->depth] = id;
}

ThriftWriter thrift_call(GString *out, const char *method, int32_t sequence)
{
    ThriftWriter writer = {.out = out, .is_binary = true};

    put_big_endian(&writer, BINARY_CALL, 4);
    thrift_put_string(&writer, THRIFT_ITEM, method);
    thrift_put_i32(&writer, THRIFT_ITEM, sequence);
    return writer;
}

void thrift_put_bool(ThriftWriter *writer, int id, bool value)
{
    int truth = value ? COMPACT_TRUE : COMPACT_FALSE;

    put_field(writer, id, writer->is_binary ? THRIFT_BOOL : truth);
    if (writer->is_binary || id == THRIFT_ITEM)
        put_byte(writer, writer->is_binary ? value : truth);
}

void thrift_put_byte(ThriftWriter *writer, int id, int8_t value)
{
    put_field(writer, id, THRIFT_BYTE);
    put_byte(writer, value);
}

void thrift_put_i32(ThriftWriter *writer, int id, int32_t value)
{
    put_field(writer, id, THRIFT_I32);
    put_integer(writer, value, sizeof value);
}

void thrift_put_i64(ThriftWriter *writer, int id, int64_t value)
{
    put_field(writer, id, THRIFT_I64);
    put_integer(writer, value, sizeof value);
}

void thrift_put_binary(ThriftWriter *writer, int id, Slice value)
{
    put_field(writer, id, THRIFT_BINARY);
    put_size(writer, value.size);
    bytes_append(writer->out, value.data, value.size);
}

void thrift_put_string(ThriftWriter *writer, int id, const char *value)
{
    thrift_put_binary(writer, id, (Slice){value, strlen(value)});
}

void thrift_put_list(ThriftWriter *writer, int id, ThriftType items, size_t count)
{
    put_field(writer, id, THRIFT_LIST);
    put_byte(writer,
             writer->is_binary ? binary_codes[items] : (int)(MIN(count, LONG_LIST) << 4 | items));
    if (writer->is_binary || count >= LONG_LIST)
        put_size(writer, count);
}

void thrift_put_map(ThriftWriter *writer, int id, ThriftType keys, ThriftType values, size_t count)
{
    put_field(writer, id, THRIFT_MAP);
    if (writer->is_binary) {
        put_byte(writer, binary_codes[keys]);
        put_byte(writer, binary_codes[values]);
    }
    put_size(writer, count);
    if (!writer->is_binary && count > 0)
        put_byte(writer, (int)(keys << 4 | values));
}

void thrift_begin_struct(ThriftWriter *writer, int id)
{
    put_field(writer, id, THRIFT_STRUCT);
    g_assert(writer->depth + 1 < THRIFT_MAX_DEPTH);
    writer->last_id[++writer->depth] = 0;
}

void thrift_end_struct(ThriftWriter *writer)
{
    put_byte(writer, 0);
    writer->depth--;
}

void thrift_put_empty_struct(ThriftWriter *writer, int id)
{
    thrift_begin_struct(writer, id);
    thrift_end_struct(writer);
}

ThriftReader thrift_reader(Slice bytes)
{
    return (ThriftReader){.in = cursor_over(bytes), .pending = THRIFT_STRUCT};
}

/* With its sign. */
static int64_t take_big_endian(ThriftReader *reader, size_t size)
{
    Slice bytes = cursor_take(&reader->in, size);

    switch (bytes.size) {
    case 8:
        return (int64_t)load_be64(bytes.data);
    case 4:
        return (int32_t)load_be32(bytes.data);
    case 2:
        return (int16_t)load_be16(bytes.data);
    default:
        return bytes.size ? (int8_t)*bytes.data : 0;
    }
}

static uint64_t take_size(ThriftReader *reader)
{
    return reader->is_binary ? (uint32_t)take_big_endian(reader, 4) : cursor_varint(&reader->in);
}

ThriftReader thrift_reply(Slice bytes, ThriftReply *reply)
{
    ThriftReader reader = {.in = cursor_over(bytes), .is_binary = true, .pending = THRIFT_STRUCT};
    uint32_t kind = (uint32_t)take_big_endian(&reader, 4);

    if (kind != BINARY_REPLY && kind != BINARY_EXCEPTION)
        cursor_fail(&reader.in);
    cursor_take(&reader.in, take_size(&reader));
    *reply = (ThriftReply){kind == BINARY_EXCEPTION, (int32_t)take_big_endian(&reader, 4)};
    return reader;
}

bool thrift_reply_is_whole(Slice bytes)
{
    ThriftReply reply;
    ThriftReader reader = thrift_reply(bytes, &reply);

    FOR_EACH_THRIFT_FIELD (field, &reader)
        continue;
    return !reader.in.failed;
}

static void announce(ThriftReader *reader, int type, bool is_field)
{
    if (type == 0)
        cursor_fail(&reader->in);
    reader->truth = is_field ? type == COMPACT_TRUE : -1;
    reader->pending = type == COMPACT_TRUE ? THRIFT_BOOL : type;
}

static void take(ThriftReader *reader, ThriftType first, ThriftType last)
{
    if (reader->pending < (int)first || reader->pending > (int)last)
        cursor_fail(&reader->in);
    reader->pending = 0;
}

static void descend(ThriftReader *reader, ThriftType first, ThriftType last)
{
    take(reader, first, last);
    if (++reader->depth > THRIFT_MAX_DEPTH)
        cursor_fail(&reader->in);
}

ThriftScope thrift_enter_struct(ThriftReader *reader)
{
    descend(reader, THRIFT_STRUCT, THRIFT_STRUCT);
    return (ThriftScope){0};
}

ThriftScope thrift_enter_list(ThriftReader *reader)
{
    descend(reader, THRIFT_LIST, THRIFT_SET);

    int header = cursor_byte(&reader->in);
    int type = reader->is_binary ? type_of_binary_code(header) : header & 15;
    size_t count =
        reader->is_binary || header >> 4 == LONG_LIST ? take_size(reader) : (size_t)header >> 4;
    if (count > cursor_left(&reader->in) || (count && !type))
        cursor_fail(&reader->in);
    /* An empty list need not name a type. */
    return (ThriftScope){.item_type = count ? type : THRIFT_STRUCT, .left = count};
}

ThriftScope thrift_enter_map(ThriftReader *reader)
{
    int types = 0;

    descend(reader, THRIFT_MAP, THRIFT_MAP);
    for (int i = 0; reader->is_binary && i < 2; i++)
        types = types << 4 | type_of_binary_code(cursor_byte(&reader->in));

    uint64_t count = take_size(reader);
    if (count == 0)
        return (ThriftScope){.item_type = THRIFT_STRUCT};
    if (!reader->is_binary)
        types = cursor_byte(&reader->in);
    if (count > cursor_left(&reader->in) || !(types >> 4) || !(types & 15))
        cursor_fail(&reader->in);
    return (ThriftScope){.item_type = types >> 4, .other_type = types & 15, .left = 2 * count};
}

bool thrift_bool(ThriftReader *reader)
{
    take(reader, THRIFT_BOOL, THRIFT_BOOL);
    return reader->truth < 0 ? cursor_byte(&reader->in) == COMPACT_TRUE : reader->truth;
}

int64_t thrift_integer(ThriftReader *reader)
{
    size_t size = (size_t)1 << CLAMP(reader->pending - THRIFT_BYTE, 0, 3);

    take(reader, THRIFT_BYTE, THRIFT_I64);
    return reader->is_binary || size == 1 ? take_big_endian(reader, size)
                                          : zigzag_decode(cursor_varint(&reader->in));
}

double thrift_double(ThriftReader *reader)
{
    double value;

    take(reader, THRIFT_DOUBLE, THRIFT_DOUBLE);

    uint64_t bits = (uint64_t)take_big_endian(reader, sizeof bits);
    bits = reader->is_binary ? bits : GUINT64_SWAP_LE_BE(bits);
    memcpy(&value, &bits, sizeof value);
    return value;
}

void thrift_integer_into(ThriftReader *reader, int id, int64_t *const *targets, size_t count)
{
    if (id >= 0 && (size_t)id < count && targets[id])
        *targets[id] = thrift_integer(reader);
}

Slice thrift_binary(ThriftReader *reader)
{
    take(reader, THRIFT_BINARY, THRIFT_BINARY);
    return cursor_take(&reader->in, take_size(reader));
}

static void skip_value(ThriftReader *reader)
{
    switch (reader->pending) {
    case THRIFT_BOOL:
        thrift_bool(reader);
        break;
    case THRIFT_DOUBLE:
    case THRIFT_UUID:
        cursor_take(&reader->in, reader->pending == THRIFT_UUID ? 16 : 8);
        break;
    case THRIFT_BINARY:
        thrift_binary(reader);
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        FOR_EACH_THRIFT_ITEM (item, reader)
            continue;
        break;
    case THRIFT_STRUCT:
        FOR_EACH_THRIFT_FIELD (field, reader)
            continue;
        break;
    case THRIFT_MAP:
        FOR_EACH_THRIFT_KEY(entry, reader)
        continue;
        break;
    default:
        thrift_integer(reader);
    }
    reader->pending = 0;
}

static bool next_field(ThriftReader *reader, ThriftScope *scope)
{
    int header = cursor_byte(&reader->in);

    if (header == 0)
        return false;
    if (reader->is_binary) {
        scope->id = (int)take_big_endian(reader, 2);
        announce(reader, type_of_binary_code(header), false);
        return true;
    }
    scope->id = (int16_t)(header >> 4 ? scope->id + (header >> 4)
                                      : zigzag_decode(cursor_varint(&reader->in)));
    announce(reader, header & 15, true);
    return true;
}

static bool next_item(ThriftReader *reader, ThriftScope *scope)
{
    if (scope->left == 0)
        return false;
    scope->left--;
    announce(reader, scope->item_type, false);
    if (scope->other_type) {
        int type = scope->item_type;

        scope->item_type = scope->other_type;
        scope->other_type = type;
    }
    return true;
}

bool thrift_next(ThriftReader *reader, ThriftScope *scope)
{
    if (reader->pending && !reader->in.failed)
        skip_value(reader);
    if (!reader->in.failed &&
        (scope->item_type ? next_item(reader, scope) : next_field(reader, scope)))
        return true;
    reader->depth--;
    return false;
}
