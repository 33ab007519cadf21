# Always there, so that a script can ask for it.
add_custom_target(g1_if_found)
pkg_check_modules(DDS QUIET IMPORTED_TARGET CycloneDDS)
find_program(TP_IDLC idlc)
if(NOT DDS_FOUND OR NOT TP_IDLC)
  return()
endif()

# -t leaves out the type information, by which the robot would refuse our shortened types.
configure_file(unitree.idl unitree.idl COPYONLY)
execute_process(COMMAND ${TP_IDLC} -t unitree.idl WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  COMMAND_ERROR_IS_FATAL ANY)
add_library(threadplan_g1 MODULE bus.c driver.c robot_end.c ${CMAKE_CURRENT_BINARY_DIR}/unitree.c
  ${PROJECT_SOURCE_DIR}/core/util/status.c)
target_include_directories(threadplan_g1 SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(threadplan_g1 PRIVATE PkgConfig::DDS m)
target_compile_options(threadplan_g1 PRIVATE $<$<BOOL:${TP_WERROR}>:-Werror>)
# With this, a program that has opened it by its path finds it again by its name.
target_link_options(threadplan_g1 PRIVATE LINKER:-soname,libthreadplan_g1.so)
set_target_properties(threadplan_g1 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(g1_if_found threadplan_g1)
