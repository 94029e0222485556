cmake_minimum_required(VERSION 3.21)
project(app C CXX)

add_library(solver SHARED solver.cpp)
add_executable(app app.c)
target_link_libraries(app PRIVATE solver)

if(USE_PACKAGE)
  find_package(partitur 0.1 REQUIRED)
  target_link_libraries(solver PUBLIC partitur::partitur)

  add_executable(static_app app.c solver.cpp)
  target_link_libraries(static_app PRIVATE partitur::static)
  install(TARGETS static_app)
  add_executable(installed_app app.c solver.cpp)
  target_link_libraries(installed_app PRIVATE partitur::partitur)
  install(TARGETS installed_app)
endif()
