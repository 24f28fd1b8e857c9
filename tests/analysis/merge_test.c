#include "support.h"

#include "analysis/flame/merge.h"
#include "stacks/folded_labels.h"
#include "stacks/origin.h"

/** `expected` has "name@start+total" for each node, with brackets around its descendants. */
static void expect_tree(const char *folded, struct merge_options options, const char *expected)
{
    struct profile profile = profile_of(folded);
    struct flame_tree tree;
    recognise_snapshot_labels(&profile);
    must(merge_stacks(&(struct merge_job){&profile, .options = options}, &tree));

    struct capture capture;
    capture_begin(&capture);
    for (size_t i = 0; i < tree.nodes.count; i++) {
        const struct flame_node *node = &tree.nodes.items[i];
        output_format(&capture.out, "[%s@%s+%s", flame_tree_name(&tree, i).data,
                      amount_format(node->start).text, amount_format(node->total).text);
        for (size_t open = 0; open <= i; open++)
            output_text(&capture.out, tree.nodes.items[open].end == i + 1 ? "]" : "");
    }
    expect_text(slice_of(capture_end(&capture)), expected);

    free(capture.text);
    flame_tree_deinit(&tree);
    profile_deinit(&profile);
}

Test(merge, the_largest_child_comes_first_and_names_break_ties)
{
    expect_tree("a 1\nb;y 2\nb;x 2\nb 1\nc 0\na 2\n", (struct merge_options){0},
                "[all@0+8[b@0+5[x@0+2][y@2+2]][a@5+3]]");
}

Test(merge, free_memory_comes_last)
{
    expect_tree("stream_0;inactive 9\nstream_0;active_allocated 1\n", (struct merge_options){0},
                "[all@0+10[stream_0@0+10[active_allocated@0+1][inactive@1+9]]]");
}

Test(merge, reverse_merges_from_the_innermost_frame)
{
    expect_tree("a;x 1\nb;x 2\n", (struct merge_options){.reverse = true},
                "[all@0+3[x@0+3[b@0+2][a@2+1]]]");
}

Test(merge, a_chart_merges_only_neighbours)
{
    expect_tree("a;x 1\na;x 1\na 3\na;x 1\nb 1\na 1\n", (struct merge_options){.keeps_order = true},
                "[all@0+8[a@0+6[x@0+2][x@5+1]][b@6+1][a@7+1]]");
}

Test(merge, a_total_beyond_64_bits_is_refused)
{
    struct profile profile = profile_of("a 18446744073709551615\nb 1\n");
    struct flame_tree tree;
    expect_error(merge_stacks(&(struct merge_job){.profile = &profile}, &tree), "2^64 or more");
    flame_tree_deinit(&tree);
    profile_deinit(&profile);
}
