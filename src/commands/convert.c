/* convert: the same snapshot in another encoding. It bypasses the model, which drops keys. */
#include "commands/commands.h"
#include "commands/context.h"
#include "write/encode/encode.h"

static struct error *convert(struct task *task, struct compressor *compressor,
                             struct plain_data *data)
{
    const struct encoding *encoding =
        task->request->format == FORMAT_JSON ? &JSON_ENCODING : &MSGPACK_ENCODING;
    struct read_options options = task_read_options(task, READ_HOST, true);
    options.literal = data;

    TRY(task_load_with(task, &options));
    TRY(check_encodable(data, encoding, &task->warnings));
    return encode_plain_data(data, encoding, compressor, task->out);
}

static struct error *answer_with_conversion(struct task *task)
{
    struct compressor *compressor;
    struct plain_data data = {0};
    struct error *err = compressor_create(task->request->compression, task->out, &compressor);
    if (!err)
        err = convert(task, compressor, &data);
    plain_data_deinit(&data);
    compressor_destroy(compressor);
    return err;
}

enum status run_convert(struct options *request)
{
    return run_task(request, answer_with_conversion);
}
