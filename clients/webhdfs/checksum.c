#include "clients/webhdfs/checksum.h"

#include <pthread.h>

#include "core/bytes.h"

#define CHUNK_BYTES 512
#define MD5_BYTES 16
#define CRC32C_POLYNOMIAL 0x82f63b78

struct HdfsChecksum {
    int64_t block_bytes, total;
    uint32_t crc; /* of the open chunk, inverted */
    GChecksum *block;
    GByteArray *digests; /* of the whole blocks */
};

static uint32_t table[8][256];

static uint32_t crc_by_table(uint32_t crc, const uint8_t *data, size_t size)
{
    for (; size >= 8; data += 8, size -= 8) {
        uint64_t word = load_le64(data) ^ crc;

        crc = 0;
        for (int i = 0; i < 8; i++)
            crc ^= table[7 - i][word >> 8 * i & 0xff];
    }
    while (size--)
        crc = table[0][(crc ^ *data++) & 0xff] ^ crc >> 8;
    return crc;
}

static uint32_t (*crc_update)(uint32_t crc, const uint8_t *data, size_t size) = crc_by_table;

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc_by_cpu(uint32_t crc, const uint8_t *data,
                                                             size_t size)
{
    uint64_t wide = crc;

    for (; size >= 16; data += 16, size -= 16)
        wide = __builtin_ia32_crc32di(__builtin_ia32_crc32di(wide, load_le64(data)),
                                      load_le64(data + 8));
    return crc_by_table((uint32_t)wide, data, size);
}
#endif

static void set_up(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;

        for (int bit = 1; bit <= 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
            if (bit % 8 == 0)
                table[bit / 8 - 1][byte] = crc;
        }
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        crc_update = crc_by_cpu;
#endif
}

HdfsChecksum *hdfs_checksum_new(int64_t block_bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    HdfsChecksum *checksum = g_new(HdfsChecksum, 1);

    pthread_once(&once, set_up);
    *checksum = (HdfsChecksum){block_bytes, 0, UINT32_MAX, g_checksum_new(G_CHECKSUM_MD5),
                               g_byte_array_new()};
    return checksum;
}

void hdfs_checksum_free(HdfsChecksum *checksum)
{
    g_checksum_free(checksum->block);
    g_byte_array_unref(checksum->digests);
    g_free(checksum);
}

static void end_chunk(HdfsChecksum *checksum)
{
    uint8_t bytes[4];

    store_be32(bytes, ~checksum->crc);
    g_checksum_update(checksum->block, bytes, sizeof bytes);
    checksum->crc = UINT32_MAX;
}

static void end_block(HdfsChecksum *checksum)
{
    uint8_t digest[MD5_BYTES];
    gsize size = sizeof digest;

    g_checksum_get_digest(checksum->block, digest, &size);
    g_byte_array_append(checksum->digests, digest, sizeof digest);
    g_checksum_reset(checksum->block);
}

void hdfs_checksum_add(HdfsChecksum *checksum, const void *data, size_t size)
{
    for (const uint8_t *next = data; size > 0;) {
        size_t piece = MIN(size, (size_t)(CHUNK_BYTES - checksum->total % CHUNK_BYTES));

        checksum->crc = crc_update(checksum->crc, next, piece);
        checksum->total += (int64_t)piece;
        next += piece;
        size -= piece;
        if (checksum->total % CHUNK_BYTES == 0)
            end_chunk(checksum);
        if (checksum->total % checksum->block_bytes == 0)
            end_block(checksum);
    }
}

bool hdfs_checksum_applies(const HdfsChecksum *checksum, const json_t *status)
{
    int64_t block_bytes = json_get_integer(status, "blockSize", 0);

    return checksum->total > 0 && !json_get_boolean(status, "encBit", false) &&
           !json_get_boolean(status, "ecBit", false) &&
           (block_bytes == checksum->block_bytes ||
            checksum->total <= MIN(block_bytes, checksum->block_bytes));
}

ChecksumMatch hdfs_checksum_compare(HdfsChecksum *checksum, const json_t *reported)
{
    static const uint8_t zeros[MD5_BYTES];
    GByteArray *digests = checksum->digests;

    if (!g_pattern_match_simple("MD5-of-*MD5-of-512CRC32C",
                                json_get_string(reported, "algorithm", "")))
        return CHECKSUM_OTHER_KIND;
    if (checksum->total % CHUNK_BYTES)
        end_chunk(checksum);
    if (checksum->total % checksum->block_bytes)
        end_block(checksum);
    /* Hadoop hashes the whole of a buffer that starts at 32 bytes and doubles. */
    while (digests->len < 32 || (digests->len & (digests->len - 1)))
        g_byte_array_append(digests, zeros, sizeof zeros);

    /* The value is two sizes and the digest, in hex, perhaps with zeros after it. */
    g_autofree char *ours =
        g_compute_checksum_for_data(G_CHECKSUM_MD5, digests->data, digests->len);
    return strstr(json_get_string(reported, "bytes", ""), ours) ? CHECKSUM_SAME
                                                                : CHECKSUM_DIFFERENT;
}
