/* The findings about the whole job, and not only the file that the page shows in detail. */
#pragma once

#include "commands/report/page_data.h"

/** Unreadable files, missing and empty ranks, and an unreadable baseline. */
void say_missing_inputs(struct report *report, const struct page_data *page);
/** All but that of the panel. */
void say_other_ooms(struct report *report, const struct page_data *page, const struct panel *panel);
/** Points to the leaks that the other panels' findings tell of. */
void say_leaks_of_other_panels(struct report *report, const struct page_data *page,
                               const struct panel *panel);
void say_other_files_without_history(struct report *report, const struct page_data *page);
/** Says nothing unless the logs have no OOM, and yet cover only a part of the job. */
void say_no_oom_in_part(struct report *report, const struct page_data *page);

/** The most likely leak of the panel's device, or NULL. */
const struct growing_site *find_growing_site(const struct page_data *page,
                                             const struct panel *panel);
/** For a job without any OOM: that, and what its logs do not cover. */
struct sentence describe_no_oom(const struct page_data *page);
/** "rank 3 (device 1)", or only the device if the job is of one file. */
struct file_device_name name_place(const struct page_data *page, struct file_device file_device);
