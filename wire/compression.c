#include "wire/compression.h"

#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>

#include "wire/compression_step.h"
#include "wire/cursor.h"

/* The most that one compressed byte can stand for. */
#define SNAPPY_MAX_RATIO 22
#define LZ4_MAX_RATIO 255

/* Hadoop's decompressors have buffers of 256 KiB, which must hold a chunk in either form. */
#define HADOOP_CHUNK_BYTES (128 * 1024)
#define MIN_ROOM_BYTES 4096

struct Codec {
    CodecKind kind;
    struct libdeflate_compressor *deflater;
    struct libdeflate_decompressor *inflater;
    Stepper *encoder, *decoder;
};

static const struct {
    typeof(libdeflate_deflate_compress) *compress;
    typeof(libdeflate_deflate_decompress_ex) *decompress;
} deflate_forms[] = {
    [CODEC_DEFLATE] = {libdeflate_deflate_compress, libdeflate_deflate_decompress_ex},
    [CODEC_ZLIB] = {libdeflate_zlib_compress, libdeflate_zlib_decompress_ex},
    [CODEC_GZIP] = {libdeflate_gzip_compress, libdeflate_gzip_decompress_ex},
};

const char *codec_name(CodecKind kind)
{
    static const char *const names[] = {
        [CODEC_NONE] = "uncompressed",
        [CODEC_SNAPPY] = "snappy",
        [CODEC_LZ4] = "lz4",
        [CODEC_DEFLATE] = "deflate",
        [CODEC_ZLIB] = "zlib",
        [CODEC_GZIP] = "gzip",
        [CODEC_ZSTD] = "zstd",
        [CODEC_BZIP2] = "bzip2",
        [CODEC_HADOOP_SNAPPY] = "Hadoop snappy",
        [CODEC_HADOOP_LZ4] = "Hadoop lz4",
        [CODEC_XZ] = "xz",
        [CODEC_LZ4_FRAME] = "lz4",
    };
    return names[kind];
}

bool codec_fail_damaged(CodecKind kind, GError **error)
{
    return fail(error, LADLE_ERROR_DATA, "the %s data is cut short or damaged", codec_name(kind));
}

static bool fail_too_large(CodecKind kind, size_t limit, GError **error)
{
    return fail(error, LADLE_ERROR_TOO_LARGE, "a block of %s data holds more than %zu bytes",
                codec_name(kind), limit);
}

Codec *codec_new(CodecKind kind)
{
    Codec *codec = g_new0(Codec, 1);

    codec->kind = kind;
    return codec;
}

void codec_free(Codec *codec)
{
    if (!codec)
        return;
    libdeflate_free_compressor(codec->deflater);
    libdeflate_free_decompressor(codec->inflater);
    stepper_free(codec->encoder);
    stepper_free(codec->decoder);
    g_free(codec);
}

static CodecKind chunk_kind(CodecKind hadoop_kind)
{
    return hadoop_kind == CODEC_HADOOP_SNAPPY ? CODEC_SNAPPY : CODEC_LZ4;
}

static void compress_bare(CodecKind kind, Slice plain, GString *out)
{
    size_t size = snappy_max_compressed_length(plain.size); /* above LZ4's bound too */
    char *to = bytes_reserve(out, size);

    if (kind == CODEC_SNAPPY)
        snappy_compress(plain.data, plain.size, to, &size);
    else
        size = (size_t)LZ4_compress_default(plain.data, to, (int)plain.size,
                                            LZ4_compressBound((int)plain.size));
    out->len += size;
}

void snappy_start_stored(size_t size, GString *out)
{
    char *to = varint_put(bytes_reserve(out, 10), size);

    *to++ = (char)(63 << 2); /* a literal, whose length less one follows in four bytes */
    bytes_commit(out, store_le32(to, size - 1));
}

static void compress_hadoop(CodecKind kind, Slice plain, GString *out)
{
    if (plain.size == 0)
        bytes_commit(out, store_be32(bytes_reserve(out, 4), 0));
    for (size_t at = 0; at < plain.size; at += HADOOP_CHUNK_BYTES) {
        Slice chunk = {plain.data + at, MIN(plain.size - at, HADOOP_CHUNK_BYTES)};

        bytes_commit(out, store_be32(bytes_reserve(out, 8), chunk.size) + 4);
        size_t start = out->len;
        compress_bare(chunk_kind(kind), chunk, out);
        store_be32(out->str + start - 4, out->len - start);
    }
}

static void compress_deflate(Codec *codec, Slice plain, GString *out)
{
    if (!codec->deflater && !(codec->deflater = libdeflate_alloc_compressor(CODEC_LEVEL)))
        g_error("out of memory for deflate");

    size_t room = libdeflate_gzip_compress_bound(codec->deflater, plain.size);
    char *to = bytes_reserve(out, room);
    out->len +=
        deflate_forms[codec->kind].compress(codec->deflater, plain.data, plain.size, to, room);
}

void codec_compress(Codec *codec, Slice plain, GString *out)
{
    switch (codec->kind) {
    case CODEC_NONE:
        bytes_append(out, plain.data, plain.size);
        break;
    case CODEC_SNAPPY:
    case CODEC_LZ4:
        compress_bare(codec->kind, plain, out);
        break;
    case CODEC_HADOOP_SNAPPY:
    case CODEC_HADOOP_LZ4:
        compress_hadoop(codec->kind, plain, out);
        break;
    case CODEC_DEFLATE:
    case CODEC_ZLIB:
    case CODEC_GZIP:
        compress_deflate(codec, plain, out);
        break;
    case CODEC_ZSTD:
    case CODEC_BZIP2:
        if (!codec->encoder)
            codec->encoder = stepper_new_encoder(codec->kind);
        stepper_encode(codec->encoder, plain, true, out);
        break;
    case CODEC_XZ:
    case CODEC_LZ4_FRAME:
        g_assert_not_reached();
    }
}

static bool decompress_snappy(Slice packed, size_t limit, GString *out, GError **error)
{
    size_t size;

    if (snappy_uncompressed_length(packed.data, packed.size, &size) != SNAPPY_OK ||
        size / SNAPPY_MAX_RATIO > packed.size)
        return codec_fail_damaged(CODEC_SNAPPY, error);
    if (size > limit)
        return fail_too_large(CODEC_SNAPPY, limit, error);
    if (snappy_uncompress(packed.data, packed.size, bytes_reserve(out, size), &size) != SNAPPY_OK)
        return codec_fail_damaged(CODEC_SNAPPY, error);
    out->len += size;
    return true;
}

/* LZ4 does not tell too little room from damage, so it gets all that it could fill at once. */
static bool decompress_lz4(Slice packed, size_t limit, GString *out, GError **error)
{
    size_t room = MIN(MIN(limit, packed.size * LZ4_MAX_RATIO), LZ4_MAX_INPUT_SIZE);
    int size = packed.size > INT_MAX ? -1
                                     : LZ4_decompress_safe(packed.data, bytes_reserve(out, room),
                                                           (int)packed.size, (int)room);

    if (size < 0)
        return codec_fail_damaged(CODEC_LZ4, error);
    out->len += (size_t)size;
    return true;
}

static bool take_length(Slice *packed, size_t *length)
{
    if (packed->size < 4)
        return false;
    *length = load_be32(packed->data);
    *packed = (Slice){packed->data + 4, packed->size - 4};
    return true;
}

/* Each block is its plain length, then one or more chunks, each behind its compressed length. */
static bool decompress_hadoop(CodecKind kind, Slice packed, size_t limit, GString *out,
                              GError **error)
{
    Codec bare = {.kind = chunk_kind(kind)};
    size_t start = out->len, plain_size, size;

    while (packed.size > 0) {
        if (!take_length(&packed, &plain_size))
            return codec_fail_damaged(kind, error);
        if (plain_size > limit - (out->len - start))
            return fail_too_large(kind, limit, error);
        for (size_t end = out->len + plain_size; out->len < end;) {
            if (!take_length(&packed, &size) || size > packed.size ||
                !codec_decompress(&bare, (Slice){packed.data, size}, end - out->len, out, NULL))
                return codec_fail_damaged(kind, error);
            packed = (Slice){packed.data + size, packed.size - size};
        }
    }
    return true;
}

/* Room to try a block of unknown size in: what the buffer has from earlier blocks, or a guess. */
static size_t first_room(const GString *out, Slice packed)
{
    size_t spare = out->allocated_len - out->len;

    return MAX(MAX(spare, 2 * BYTES_SLACK) - 2 * BYTES_SLACK, 4 * packed.size + MIN_ROOM_BYTES);
}

static bool decompress_deflate(Codec *codec, Slice packed, size_t limit, GString *out,
                               GError **error)
{
    size_t start = out->len, wanted = first_room(out, packed);

    if (!codec->inflater && !(codec->inflater = libdeflate_alloc_decompressor()))
        g_error("out of memory for deflate");
    while (true) {
        size_t allowed = limit - (out->len - start), room = MIN(wanted, allowed), used, made;
        enum libdeflate_result result =
            deflate_forms[codec->kind].decompress(codec->inflater, packed.data, packed.size,
                                                  bytes_reserve(out, room), room, &used, &made);

        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            if (room == allowed)
                return fail_too_large(codec->kind, limit, error);
            wanted *= 2;
            continue;
        }
        if (result != LIBDEFLATE_SUCCESS)
            return codec_fail_damaged(codec->kind, error);
        out->len += made;
        packed = (Slice){packed.data + used, packed.size - used};
        /* Python's Avro writers leave part of a zlib trailer behind raw deflate. */
        if (packed.size == 0 || codec->kind == CODEC_DEFLATE)
            return true;
    }
}

static bool decompress_steps(Codec *codec, Slice packed, size_t limit, GString *out, GError **error)
{
    StepBuffers buffers = {.in = packed.data, .in_size = packed.size};
    size_t start = out->len, wanted = first_room(out, packed);

    if (!codec->decoder)
        codec->decoder = stepper_new_decoder(codec->kind);
    while (true) {
        size_t allowed = limit - (out->len - start), before = buffers.in_size;

        /* One byte past the limit shows that it was passed. */
        buffers.out_size = allowed < wanted ? allowed + 1 : wanted;
        buffers.out = bytes_reserve(out, buffers.out_size);
        StepResult result = stepper_step(codec->decoder, &buffers, false);
        bool stuck = buffers.in_size == before && buffers.out == out->str + out->len;
        bytes_commit(out, buffers.out);

        bool too_large = out->len - start > limit;
        if (too_large || result == STEP_DAMAGED || (result == STEP_MORE && stuck)) {
            g_clear_pointer(&codec->decoder, stepper_free);
            return too_large ? fail_too_large(codec->kind, limit, error)
                             : codec_fail_damaged(codec->kind, error);
        }
        if (result == STEP_END && buffers.in_size == 0)
            return true;
        wanted = MAX(wanted, (out->len - start) / 2);
    }
}

bool codec_decompress(Codec *codec, Slice packed, size_t limit, GString *out, GError **error)
{
    bytes_reserve(out, 0);
    switch (codec->kind) {
    case CODEC_NONE:
        if (packed.size > limit)
            return fail_too_large(CODEC_NONE, limit, error);
        bytes_append(out, packed.data, packed.size);
        return true;
    case CODEC_SNAPPY:
        return decompress_snappy(packed, limit, out, error);
    case CODEC_LZ4:
        return decompress_lz4(packed, limit, out, error);
    case CODEC_HADOOP_SNAPPY:
    case CODEC_HADOOP_LZ4:
        return decompress_hadoop(codec->kind, packed, limit, out, error);
    case CODEC_DEFLATE:
    case CODEC_ZLIB:
    case CODEC_GZIP:
        return decompress_deflate(codec, packed, limit, out, error);
    default:
        return decompress_steps(codec, packed, limit, out, error);
    }
}
