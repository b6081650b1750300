/* Keyboards of other scripts than Latin: which key a character is typed on. */
#pragma once

#include "term/key.h"

/*
 * What the same press is on a US layout: by the terminal's word if it gave that, and otherwise by
 * the script's usual layout. ASCII, and a character of no known layout, stays as it is.
 */
struct key script_latin_key(struct key key);
