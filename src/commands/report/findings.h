/* The conclusions that the page opens with. */
#pragma once

#include "commands/report/panels.h"

/** Those about the panel's device and about the job. A page without panels passes its first. */
void write_findings(struct report *report, const struct page_data *page, const struct panel *panel);
/** For HTML: the findings, the advice and the main figures. */
panel_writer write_findings_panel;
