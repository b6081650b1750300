/* Puts the library of src/preload in the branch, where the loader gives it to every program. */
#pragma once

void preload_install(void);
void preload_put_back(void); /* undoes the moves that a stop or a checkpoint caught half way */
