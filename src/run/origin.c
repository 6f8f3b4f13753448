/* How a new run begins. */
#include "run/origin.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "run/lead_files.h"
#include "train/setup/inherit.h"

static status describe_image(pool *memory, const byte_buffer *image, const char **text)
{
    uint64_t hash = hash_words(image->size, image->bytes, image->size / sizeof hash);
    return pool_format(memory, text, "%016" PRIx64, hash);
}

bool origin_is(const run_log *log, const char *model_path, const char *own_model)
{
    bool is_same_path = log->init_from && strcmp(log->init_from, model_path) == 0;
    pool scratch = {0};
    const char *path = NULL, *hash = NULL;
    byte_buffer image;
    bool can_compare = log->init_from_hash && !model_locate(&scratch, model_path, &path) &&
                       !file_same(path, own_model) && !file_read(&scratch, path, &image) &&
                       !describe_image(&scratch, &image, &hash);
    bool same = can_compare ? strcmp(hash, log->init_from_hash) == 0 : is_same_path;
    pool_free(&scratch);
    return same;
}

status origin_inherit(settings *s, const model *m, const char *name)
{
    if (m->member_count)
        return REFUSE("--init-from needs a single network, and %s has %zu: start from a model that "
                      "was trained without --folds or --preset best",
                      name, m->member_count);
    TRY(inherit_network(s, m));
    TRY(inherit_recorded(s, m));
    return inherit_columns(s, m);
}

static status load_model(checkpoint *c, settings *s, communicator *ranks, pool *scratch)
{
    const char *model_path = s->init_from, *path = NULL;
    byte_buffer image;
    TRY(model_locate(scratch, model_path, &path));
    TRY(lead_reads_file(ranks, scratch, path, &image));
    TRY(describe_image(&c->log.memory, &image, &c->log.init_from_hash));
    TRY(pool_format(&c->log.memory, &c->log.init_from, "%s", model_path));
    c->state.origin = ORIGIN_MODEL;
    TRY(model_load_image(&c->state.model, &image, path));
    return origin_inherit(s, &c->state.model, path);
}

status origin_begin_run(checkpoint *c, settings *s, communicator *ranks)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    c->log.run_id =
        random_at(random_at((uint64_t)now.tv_sec, (uint64_t)now.tv_nsec), (uint64_t)getpid());
    c->log.resumes = json_array();
    TRY(run_log_note_settings(&c->log.requested, s));
    if (!s->init_from)
        return STATUS_OK;
    pool scratch = {0};
    status result = load_model(c, s, ranks, &scratch);
    pool_free(&scratch);
    return result;
}
