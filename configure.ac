AC_INIT([Coppice], [0.1.0], [], [coppice])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_SRCDIR([src/base/buf.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

AC_CHECK_FUNCS([close_range fsopen move_mount], [],
               [AC_MSG_ERROR([the C library ($(getconf GNU_LIBC_VERSION 2>/dev/null || echo not glibc)) is too old: it lacks $ac_func.
Coppice needs glibc 2.36 or later, as in Debian 12, Ubuntu 24.04 and Fedora 37.])])

PKG_CHECK_MODULES([DEPS], [libuv >= 1.40 jansson vterm libutf8proc libseccomp >= 2.5 yaml-0.1 libarchive
                           libcrypto >= 3 libssl panelw ncursesw libcurl libssh2 libmd
                           libnghttp2 >= 1.50])
dnl liblxc's pkg-config file lists its private dependencies too, so ask for the library alone.
AC_CHECK_HEADER([lxc/lxccontainer.h], [], [AC_MSG_ERROR([liblxc's headers are missing])])
AC_CHECK_LIB([lxc], [lxc_container_new], [DEPS_LIBS="$DEPS_LIBS -llxc"],
             [AC_MSG_ERROR([liblxc is missing])])
dnl Debian 12 has llhttp only as sources, which are then compiled from where they are.
PKG_CHECK_MODULES([LLHTTP], [libllhttp >= 8.1], [], [
    AS_IF([test -f /usr/share/llhttp/llhttp.c], [llhttp_sources=yes],
          [AC_MSG_ERROR([llhttp is missing; it is in libllhttp-dev, or on Debian 12 in node-llhttp])])
    LLHTTP_CFLAGS="-isystem /usr/share/include/llhttp"])
AM_CONDITIONAL([LLHTTP_SOURCES], [test "$llhttp_sources" = yes])
DEPS_CFLAGS="$DEPS_CFLAGS $LLHTTP_CFLAGS"
DEPS_LIBS="$DEPS_LIBS $LLHTTP_LIBS"
dnl Debian's wslay has no pkg-config file.
AC_CHECK_HEADER([wslay/wslay.h], [], [AC_MSG_ERROR([the headers of wslay are missing])])
DEPS_LIBS="$DEPS_LIBS -lwslay"
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
                  [AC_MSG_WARN([cmocka is missing: "make check" will not build])])

AC_MSG_CHECKING([for a static C library, which the guest helper needs])
saved_LDFLAGS=$LDFLAGS
LDFLAGS="$LDFLAGS -static"
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [AC_MSG_RESULT([yes])],
               [AC_MSG_ERROR([none found; on Fedora it is in glibc-static])])
LDFLAGS=$saved_LDFLAGS

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
              [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZE="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZE])

m4_include([packaging/hardening.m4])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
