/*
 * Keeps an address on the system's network device. A template has no network manager, because on
 * most engines it has no such device.
 */
#pragma once

/* Closes `leased` once the network is set up. Returns only if there is no device. */
int dhcp_client_run(int leased);
