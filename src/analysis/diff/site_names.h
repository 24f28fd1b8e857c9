/*
 * Two lists of sites from different snapshots may show different parts of one file's path: only one
 * may have seen a second model.py, and version 1 of a baseline may have base names alone.
 */
#pragma once

#include "model/sites.h"

/**
 * `ret` is `sites` with each file named as `model` names it, and with sites joined that then have
 * one name. It borrows from `sites` and from the arena.
 */
MUST_CHECK struct error *rename_sites_like(const struct sites *sites, const struct sites *model,
                                           struct arena *arena, struct sites *ret);

/**
 * Renames the sites of both lists, so that one file has one name. Within one job, two folders are
 * two files; otherwise the code may have moved. `before` may lack paths, as a stored baseline does.
 */
MUST_CHECK struct error *name_sites_alike(struct sites *before, struct sites *after,
                                          bool is_one_job, struct arena *arena);
