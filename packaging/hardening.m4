dnl Sets HARDEN_CFLAGS and HARDEN_LDFLAGS to the hardening options that the compiler takes.
AC_ARG_ENABLE([hardening], [AS_HELP_STRING([--disable-hardening], [leave out hardening options])])

dnl COPPICE_TRY_FLAG(VARIABLE, FLAGS, [PROLOGUE])
m4_define([COPPICE_TRY_FLAG], [
    AC_MSG_CHECKING([whether to use $2])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror $2"
    AC_LINK_IFELSE([AC_LANG_SOURCE([$3
                                    int main(void) { return 0; }])],
                   [AC_MSG_RESULT([yes]); $1="$$1 $2"], [AC_MSG_RESULT([no])])
    CFLAGS=$saved_CFLAGS])

AS_IF([test "$enable_hardening" != no], [
    COPPICE_TRY_FLAG([HARDEN_CFLAGS], [-fPIE])
    COPPICE_TRY_FLAG([HARDEN_CFLAGS], [-fstack-clash-protection])
    COPPICE_TRY_FLAG([HARDEN_CFLAGS], [-fcf-protection])
    COPPICE_TRY_FLAG([HARDEN_CFLAGS], [-mbranch-protection=standard])
    dnl It needs the optimizer, hides faults from ASan, and may have been set to another level.
    AS_IF([test "$enable_sanitizers" != yes],
          [COPPICE_TRY_FLAG([HARDEN_CFLAGS], [-D_FORTIFY_SOURCE=2], [[
#ifndef __OPTIMIZE__
#error
#endif
]])])
    COPPICE_TRY_FLAG([HARDEN_LDFLAGS], [-fPIE -pie])
    COPPICE_TRY_FLAG([HARDEN_LDFLAGS], [-Wl,-z,now])
    COPPICE_TRY_FLAG([HARDEN_LDFLAGS], [-Wl,-z,noexecstack])])
AC_SUBST([HARDEN_CFLAGS])
AC_SUBST([HARDEN_LDFLAGS])
