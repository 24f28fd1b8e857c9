/* convert: the same snapshot in another encoding. It bypasses the model, which drops keys. */
#include "cli/commands/commands.h"
#include "cli/job.h"
#include "write/encode/encode.h"

static struct error *convert(struct job *job, struct compressor *compressor,
                             struct plain_data *data)
{
    const struct encoding *encoding =
        job->request->format == FORMAT_JSON ? &JSON_ENCODING : &MSGPACK_ENCODING;
    struct read_options options = job_read_options(job, READ_HOST, true);
    options.literal = data;

    TRY(job_load_with(job, &options));
    TRY(check_encodable(data, encoding, &job->warnings));
    return encode_plain_data(data, encoding, compressor, job->out);
}

static struct error *answer_with_conversion(struct job *job)
{
    struct compressor *compressor;
    struct plain_data data = {0};
    struct error *err = compressor_create(job->request->compression, job->out, &compressor);
    if (!err)
        err = convert(job, compressor, &data);
    plain_data_deinit(&data);
    compressor_destroy(compressor);
    return err;
}

enum status run_convert(struct request *request)
{
    return run_job(request, answer_with_conversion);
}
