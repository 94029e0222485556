//! Score-P's user API for C and Fortran, on the partitur runtime.
