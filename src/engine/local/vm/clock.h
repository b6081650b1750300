/*
 * An emulated processor's cycle counter is the host's. A kernel that must measure its rate against
 * an emulated timer fails to on a busy host, and then hangs; so it is told the rate.
 */
#pragma once

long clock_cycle_khz(void); /* takes some milliseconds */
