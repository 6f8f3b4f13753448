/* What a model keeps of how its training files were read. */
#pragma once

#include "formats/text/options.h"
#include "model/features/schema.h"

/* Adds what the options say to the schema, where it does not say so already. */
status remembered_note(schema *s, const data_options *options);

/* Adds what the schema keeps to the options. */
status remembered_apply(const schema *s, data_options *options);
