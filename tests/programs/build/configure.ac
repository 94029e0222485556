AC_INIT([app], [1])
AC_PROG_CC
dnl From here on, any message from the compiler fails a probe.
AC_LANG_WERROR
AC_CHECK_HEADER([scorep/SCOREP_User.h], [], [AC_MSG_ERROR([no header])])
AC_CHECK_FUNC([sleep], [], [AC_MSG_ERROR([a link probe failed])])
AC_CHECK_FUNC([MPI_Init], [AC_MSG_ERROR([found a function that is not there])])
AC_RUN_IFELSE([AC_LANG_PROGRAM()], [], [AC_MSG_ERROR([a run probe failed])])
AC_OUTPUT
