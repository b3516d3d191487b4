/* HDFS's default file checksum: the MD5 of each block's MD5 of the CRC32C of each 512 bytes. */
#pragma once

#include <stdint.h>

#include "core/json.h"

typedef struct HdfsChecksum HdfsChecksum;

HdfsChecksum *hdfs_checksum_new(int64_t block_bytes);
void hdfs_checksum_free(HdfsChecksum *checksum);
void hdfs_checksum_add(HdfsChecksum *checksum, const void *data, size_t size);

/* Whether the file with this FileStatus has a checksum that could equal ours. */
bool hdfs_checksum_applies(const HdfsChecksum *checksum, const json_t *status);

typedef enum {
    CHECKSUM_SAME,
    CHECKSUM_DIFFERENT,
    CHECKSUM_OTHER_KIND
} ChecksumMatch;

/* Ends the checksum, and compares it with a FileChecksum object. Only once. */
ChecksumMatch hdfs_checksum_compare(HdfsChecksum *checksum, const json_t *reported);
