/* The sections that have a part for each device. */
#pragma once

#include "commands/report/page_data.h"

typedef struct error *panel_writer(struct report *report, const struct page_data *page,
                                   const struct panel *panel);
panel_writer write_timeline_panel, write_holders_panel, write_flame_panel, write_sites_panel,
    write_categories_panel, write_layout_panel;
