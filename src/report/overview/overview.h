/* report: everything about a job on one page, in HTML or Markdown. */
#pragma once

#include "report/overview/subject.h"
#include "report/question.h"

struct digest_options digest_options_for_overview(const struct question *question);

MUST_CHECK struct error *answer_overview(const struct inquiry *inquiry,
                                         const struct question *question,
                                         const struct overview_subject *subject);
