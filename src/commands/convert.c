/* convert: the same snapshot in another encoding. It bypasses the model, which drops keys. */
#include "commands/commands.h"
#include "write/encode/encode.h"

struct error *run_convert(struct command_context *context)
{
    const struct options *options = context->options;
    const struct encoding *encoding =
        options->format == FORMAT_JSON ? &JSON_ENCODING : &MSGPACK_ENCODING;
    CLEANUP(compressor_destroy_at) struct compressor *compressor = NULL;
    TRY(compressor_create(options->compression, context->out, &compressor));

    CLEANUP(plain_data_deinit) struct plain_data data = {0};
    struct read_options read = context_read_options(context, READ_HOST, true);
    read.literal = &data;
    TRY(read_only_file(context, &read));
    TRY(check_encodable(&data, encoding, &context->warnings));
    return encode_plain_data(&data, encoding, compressor, context->out);
}
