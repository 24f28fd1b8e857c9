/* The `store` functions of the option table. Each comment gives the type of the field. */
#pragma once

#include "cli/options/option.h"

#define STORE_FUNCTION(name)                                                                       \
    struct error *name(const struct option *option, const char *value, void *field)

STORE_FUNCTION(store_flag);       /* bool */
STORE_FUNCTION(store_text);       /* const char * */
STORE_FUNCTION(store_choice);     /* an enum, in the order of the option's choices */
STORE_FUNCTION(store_number);     /* double, within the option's range */
STORE_FUNCTION(store_count);      /* uint64_t, within the option's range */
STORE_FUNCTION(store_moment);     /* struct moment */
STORE_FUNCTION(store_from);       /* struct query */
STORE_FUNCTION(store_to);         /* struct query */
STORE_FUNCTION(store_older_than); /* struct options */
STORE_FUNCTION(store_address);    /* struct options */
STORE_FUNCTION(store_interval);   /* double */
STORE_FUNCTION(store_signal);     /* int */
STORE_FUNCTION(store_size);       /* uint64_t */
STORE_FUNCTION(store_total);      /* struct amount */
STORE_FUNCTION(store_factor);     /* struct amount */
STORE_FUNCTION(store_min_width);  /* struct min_width */
STORE_FUNCTION(store_background); /* struct background */
STORE_FUNCTION(store_pattern);    /* struct patterns */
STORE_FUNCTION(store_device);     /* struct selection */
STORE_FUNCTION(store_stream);     /* struct selection */
STORE_FUNCTION(store_states);     /* struct selection */
STORE_FUNCTION(store_levels);     /* struct query */
STORE_FUNCTION(store_limit);      /* struct limit, of the kind that the option is named for */
STORE_FUNCTION(store_weight);     /* struct options */
STORE_FUNCTION(store_rule_file);  /* struct options */
STORE_FUNCTION(store_settings);   /* struct whatif_options, as are the next two */
STORE_FUNCTION(store_capacity);
STORE_FUNCTION(store_batch);

/** "a, b or c", for choices that are joined by '|'. */
struct choice_list {
    char text[200];
};

struct choice_list list_choices(const char *choices);
