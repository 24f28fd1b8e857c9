/* FLOPs from operators' shapes. As in PyTorch, operators that are not named here count as 0. */
#include "read/json/members.h"
#include "read/profiler_trace/records.h"

enum {
    MAX_RANK = 16
};

struct shape {
    uint64_t sizes[MAX_RANK];
    size_t rank;
    bool is_known;
};

enum convolution_input {
    CONVOLUTION_INPUT,
    CONVOLUTION_WEIGHT,
    CONVOLUTION_STRIDE = 3,
    CONVOLUTION_PADDING,
    CONVOLUTION_DILATION,
};

static struct slice item_at(struct slice list, size_t index)
{
    struct json_members items = json_members_of(list);
    struct slice key, item = slice_of("");
    for (size_t i = 0; i <= index; i++) {
        if (!json_members_next(&items, &key, &item))
            return slice_of("");
    }
    return json_unquoted(item);
}

/** A list of sizes, which "Concrete Inputs" has inside a string. */
static struct shape shape_at(struct slice list, size_t index)
{
    struct slice text = item_at(list, index), key, size;
    struct shape shape = {.is_known = slice_starts_with(text, "[") && slice_ends_with(text, "]")};
    for (struct json_members sizes = json_members_of(text);
         shape.is_known && json_members_next(&sizes, &key, &size);) {
        struct integer number = {0};
        shape.is_known = shape.rank < MAX_RANK && integer_parse(size, &number) && !number.negative;
        if (shape.is_known)
            shape.sizes[shape.rank++] = number.bits;
    }
    return shape.is_known ? shape : (struct shape){0};
}

/** Gives UINT64_MAX on overflow, which the caller then refuses. */
static uint64_t times(uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

static uint64_t element_count(const struct shape *shape)
{
    uint64_t count = shape->is_known;
    for (size_t i = 0; i < shape->rank; i++)
        count = times(count, shape->sizes[i]);
    return count;
}

static uint64_t count_product(struct slice dimensions, size_t first)
{
    struct shape left = shape_at(dimensions, first), right = shape_at(dimensions, first + 1);
    return left.rank && right.rank
               ? times(times(2, element_count(&left)), right.sizes[right.rank - 1])
               : 0;
}

static uint64_t count_convolution(struct slice dimensions, struct slice inputs)
{
    struct shape input = shape_at(dimensions, CONVOLUTION_INPUT);
    struct shape weight = shape_at(dimensions, CONVOLUTION_WEIGHT);
    struct shape stride = shape_at(inputs, CONVOLUTION_STRIDE);
    struct shape padding = shape_at(inputs, CONVOLUTION_PADDING);
    struct shape dilation = shape_at(inputs, CONVOLUTION_DILATION);

    /* PyTorch counts 0 for an input without a batch, and for padding="same". */
    if (input.rank != 4 || weight.rank != 4 || stride.rank != 2 || padding.rank != 2 ||
        dilation.rank != 2)
        return 0;

    /* The weight's second size is the input channels of one group. */
    uint64_t flops = times(times(2, input.sizes[0]), element_count(&weight));
    for (size_t axis = 0; axis < 2; axis++) {
        uint64_t padded = input.sizes[2 + axis] + 2 * padding.sizes[axis];
        uint64_t reach = dilation.sizes[axis] * (weight.sizes[2 + axis] - 1) + 1;
        if (!stride.sizes[axis] || padded < reach)
            return 0;
        flops = times(flops, (padded - reach) / stride.sizes[axis] + 1);
    }
    return flops;
}

uint64_t count_flops(struct slice name, struct slice dimensions, struct slice inputs,
                     bool *is_known)
{
    *is_known = true;
    if (slice_is(name, "aten::mm") || slice_is(name, "aten::bmm"))
        return count_product(dimensions, 0);
    if (slice_is(name, "aten::addmm") || slice_is(name, "aten::baddbmm"))
        return count_product(dimensions, 1);
    if (slice_is(name, "aten::conv2d")) {
        *is_known = inputs.length;
        return count_convolution(dimensions, inputs);
    }
    if (!slice_is(name, "aten::mul") && !slice_is(name, "aten::add"))
        return 0;

    struct shape first = shape_at(dimensions, 0);
    return element_count(&first);
}
