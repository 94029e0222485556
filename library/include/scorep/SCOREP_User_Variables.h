/* partitur: two variables that code written for Score-P passes to the region
 * functions. Nothing reads or sets them, and null pointers do as well. */
#ifndef SCOREP_USER_VARIABLES_H
#define SCOREP_USER_VARIABLES_H

#include "SCOREP_User_Types.h"

#ifdef __GNUC__
#define PARTITUR_UNUSED __attribute__((__unused__))
#else
#define PARTITUR_UNUSED
#endif

static const char *SCOREP_User_LastFileName PARTITUR_UNUSED;
static SCOREP_SourceFileHandle SCOREP_User_LastFileHandle PARTITUR_UNUSED;

#endif
