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
