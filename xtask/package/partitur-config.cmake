# find_package(partitur) gives two targets. Linking either one switches the macros on.
#
#   partitur::partitur   the shared library
#   partitur::static     the static library

if(NOT TARGET partitur::partitur)
  get_filename_component(_partitur_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

  add_library(partitur::partitur SHARED IMPORTED)
  set_target_properties(partitur::partitur PROPERTIES
    IMPORTED_LOCATION "${_partitur_prefix}/lib/libpartitur.so"
    IMPORTED_SONAME libpartitur.so.1
    # CMake drops its own run path when it installs a program. Spelled differently, this one stays.
    INTERFACE_LINK_LIBRARIES "-Wl,-rpath,\"${_partitur_prefix}/lib/.\"")

  add_library(partitur::static STATIC IMPORTED)
  set_target_properties(partitur::static PROPERTIES
    IMPORTED_LOCATION "${_partitur_prefix}/lib/libpartitur.a"
    INTERFACE_LINK_LIBRARIES "pthread;dl;rt;util;m")

  set_target_properties(partitur::partitur partitur::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_partitur_prefix}/include;${_partitur_prefix}/include/scorep"
    INTERFACE_COMPILE_DEFINITIONS SCOREP_USER_ENABLE)

  unset(_partitur_prefix)
endif()
