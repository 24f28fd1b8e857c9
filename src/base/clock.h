/* The time, in seconds. */
#pragma once

double monotonic_seconds(void);
double unix_seconds(void);
