/* The letters and numbers that stand for keys in escape sequences, for decoding and encoding. */
#pragma once

#include "term/key.h"

enum { KEYSEQ_KITTY_F13 = 57376 };

/* Each of these returns 0 if there is none. */
uint32_t keyseq_from_letter(char letter);     /* CSI 1 ; mods LETTER, and SS3 LETTER */
uint32_t keyseq_from_number(uint32_t number); /* CSI NUMBER ; mods ~ */
uint32_t keyseq_from_kitty(uint32_t number);  /* CSI NUMBER ; mods u */
bool keyseq_is_kitty_keypad(uint32_t number);
uint32_t keyseq_kitty_keypad(uint32_t code); /* the number of the keypad's key, or 0 */
char keyseq_letter(uint32_t code);
uint32_t keyseq_number(uint32_t code);
