dnl Lets phpize, and so PIE, drive Cargo. Makefile.frag has the rule.

PHP_ARG_ENABLE([crossqueue],
  [whether to enable Crossqueue],
  [AS_HELP_STRING([--enable-crossqueue], [Enable Crossqueue])],
  [yes])

PHP_ARG_ENABLE([cargo-debug],
  [whether to build without optimization],
  [AS_HELP_STRING([--enable-cargo-debug], [Build Crossqueue without optimization])],
  [no],
  [no])

if test "$PHP_CROSSQUEUE" != "no"; then
  AC_PATH_PROG([CARGO], [cargo])
  AS_IF([test -z "$CARGO"], [AC_MSG_ERROR([cargo is not on the PATH: install Rust with rustup])])

  AS_IF([test "$PHP_CARGO_DEBUG" = "no"],
    [CARGO_PROFILE=release CARGO_FOLDER=release],
    [CARGO_PROFILE=dev CARGO_FOLDER=debug])
  AS_CASE([$host_os], [darwin*], [CARGO_LIBRARY=libcrossqueue_php.dylib], [CARGO_LIBRARY=libcrossqueue_php.so])
  PHP_CONFIG=$(command -v "$PHP_CONFIG")
  PHP_MODULES="\$(phplibdir)/crossqueue.so"

  PHP_SUBST([CARGO])
  PHP_SUBST([CARGO_FOLDER])
  PHP_SUBST([CARGO_LIBRARY])
  PHP_SUBST([CARGO_PROFILE])
  PHP_SUBST([PHP_CONFIG])
  PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [.])
fi
