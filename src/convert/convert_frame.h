/* Does for a frame what conversion does for CSV. Each function reads `options->frame`, and adds to
 * --categorical the columns that only the caller's types show to be categories. */
#pragma once

#include "convert/convert.h"
#include "formats/frame/frame.h"

/* Readies a whole frame to be trained on. A column of text that holds numbers or dates becomes one
 * of those, with values that belong to `memory`. */
status convert_frame_in_place(data_options *options, const progress *p, pool *memory);

/* Like convert_files. The blocks of a frame of arrays must have no gaps. */
status convert_frame(data_options *options, const char *output, const progress *p);
