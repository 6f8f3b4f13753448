/* The lists of files that --validation-data and --test-data name. */
#pragma once

#include "run/request.h"

/* Gives the words that followed such an option to it. If they are the only word that could name the
 * training data, they are that. */
status held_out_files_take_words(request *r);

/* Collective. Replaces each pattern by the files that the lead finds for it, and `none` by none. */
status held_out_files_expand(settings *s, communicator *ranks);

/* Takes the held-out files out of the training data. Unless `may_remove`, it refuses them there. */
status held_out_files_exclude(settings *s, bool may_remove, const observer *told);
