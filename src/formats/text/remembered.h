/* What a model keeps of how its training files were read. */
#pragma once

#include "formats/text/options.h"
#include "model/features/schema.h"

/* A style as files store it, in items such as "date-order=dmy". Unknown items are passed over. */
status text_style_write(const text_style *style, names *items);
text_style text_style_read(const names *items);

/* Notes in the schema the options that are given, and those that the first file records. */
status remembered_note(schema *s, const data_options *given, const data_options *recorded);

/* Adds what the schema keeps to the options. */
status remembered_apply(const schema *s, data_options *options);
