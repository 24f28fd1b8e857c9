/* convert: the same snapshot in another encoding. It bypasses the model, which drops keys. */
#include "commands/commands.h"
#include "redact/redact.h"
#include "write/encode/encode.h"

static struct error *redact_in_place(struct command_context *context, struct plain_data *data)
{
    CLEANUP(plain_data_deinit) struct plain_data original = *data;
    *data = (struct plain_data){0};
    const char *salt = context->options->salt;
    return redact_snapshot(&original, salt ? salt : "", &context->warnings, data);
}

struct error *run_convert(struct command_context *context)
{
    const struct options *options = context->options;
    if (options->salt && !options->redacts)
        return error_advise(error_create(ERROR_USAGE, "--salt is only for redacting"),
                            "add --redact");

    const struct encoding *encoding =
        options->format == FORMAT_JSON ? &JSON_ENCODING : &MSGPACK_ENCODING;
    CLEANUP(compressor_destroy_at) struct compressor *compressor = NULL;
    TRY(compressor_create(options->compression, context->out, &compressor));

    CLEANUP(plain_data_deinit) struct plain_data data = {0};
    struct read_options read = context_read_options(context, READ_HOST, true);
    read.literal = &data;
    TRY(read_only_file(context, &read));
    if (options->redacts)
        TRY(redact_in_place(context, &data));
    TRY(check_encodable(&data, encoding, &context->warnings));
    return encode_plain_data(&data, encoding, compressor, context->out);
}
