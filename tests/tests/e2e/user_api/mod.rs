//! Score-P's user API in C, C++ and Fortran, and the libraries that provide it.

mod languages;
mod library;
mod misuse;
mod reference;
