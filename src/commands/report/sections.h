/* report: everything about a job on one page, in HTML or Markdown. */
#pragma once

#include "commands/report/subject.h"
#include "report/question.h"

struct summary_options summary_options_for_overview(const struct question *question);

MUST_CHECK struct error *answer_overview(const struct inquiry *inquiry,
                                         const struct question *question,
                                         const struct page_inputs *subject);
