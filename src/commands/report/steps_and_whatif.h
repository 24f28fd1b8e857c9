/* The sections that repeat the tables of stats and whatif, for one device at a time. */
#pragma once

#include "commands/report/panels.h"

/* Whether any panel has something for the section. */
bool page_has_steps(const struct page_data *page);
bool page_has_whatif(const struct page_data *page);

panel_writer write_steps_panel, write_whatif_panel;
