/* Compression of blocks that are whole in memory. compression_stream.h has that of whole files. */
#pragma once

#include "core/bytes.h"
#include "core/error.h"

typedef enum {
    CODEC_NONE,
    CODEC_SNAPPY,  /* bare blocks */
    CODEC_LZ4,     /* bare blocks: ORC's LZ4, Parquet's LZ4_RAW */
    CODEC_DEFLATE, /* no header: Avro's deflate, ORC's ZLIB */
    CODEC_ZLIB,    /* Hadoop's DefaultCodec */
    CODEC_GZIP,
    CODEC_ZSTD,
    CODEC_BZIP2,
    CODEC_HADOOP_SNAPPY, /* bare blocks behind big-endian lengths, as Hadoop's codecs write them */
    CODEC_HADOOP_LZ4,
    CODEC_XZ,        /* for reading only */
    CODEC_LZ4_FRAME, /* for reading only: what the lz4 command writes */
} CodecKind;

/* Keeps its working memory from block to block. For one thread at a time. */
typedef struct Codec Codec;

Codec *codec_new(CodecKind kind);
void codec_free(Codec *codec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Codec, codec_free)

/* For messages: "gzip". */
const char *codec_name(CodecKind kind);

/* Appends the compressed form of less than 2 GB to `out`. */
void codec_compress(Codec *codec, Slice plain, GString *out);

/* Appends the start of a Snappy block whose bytes follow as they are: at least one, and less than 2
 * GB. */
void snappy_start_stored(size_t size, GString *out);

/* Appends the plain form to `out`, with BYTES_SLACK to spare. Fails with LADLE_ERROR_DATA if the
 * block is damaged or cut, and with LADLE_ERROR_TOO_LARGE if it holds more than `limit` bytes.
 * Memory follows what the block really holds, so `limit` may be a size that a file claims. */
bool codec_decompress(Codec *codec, Slice packed, size_t limit, GString *out, GError **error);
