pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(tp_test_support STATIC ${support_sources})
target_link_libraries(tp_test_support PUBLIC tp_train tp_cli_dependencies PkgConfig::CMOCKA)
target_compile_definitions(tp_test_support PUBLIC
  TP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TP_BUILD_DIR="${PROJECT_BINARY_DIR}")

# tests/LAYER/test_NAME.c becomes the program and test LAYER_NAME.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tp_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
