/* The .avsc and .java files that Sqoop leaves in --outdir. */
#pragma once

#include "cli/backend.h"

/* Writes the one that the format needs, for each of the `tables` of a run's report. The
 * data is published by now, so a failure is only a warning. */
void codegen_after_import(Backend *backend, const json_t *request, const json_t *tables);
