/* `helper personal`: carries out the orders of link/personal_order.h, with no shell and no program.
 */
#pragma once

int personal_main(void);
