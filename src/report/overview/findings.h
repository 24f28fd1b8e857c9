/* The conclusions that the page opens with. */
#pragma once

#include "report/overview/dossier.h"

void write_findings(struct report *report, const struct dossier *dossier);
