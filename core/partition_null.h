/* What stands for NULL in the name of a partition's directory. */
#pragma once

#define PARTITION_NULL "__HIVE_DEFAULT_PARTITION__"
