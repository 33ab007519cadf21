# AddressSanitizer and UndefinedBehaviorSanitizer. Checked code takes about as long to compile as to
# test, so each file is optimised only as far as the tests repay. kernels/ sets its own level.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-g1;-O1>")
add_link_options(-fsanitize=address,undefined)

file(GLOB_RECURSE busy_sources CONFIGURE_DEPENDS
  cable/sim/*.c envs/sim/*.c infer/points/*.c infer/views/*.c)
set_property(SOURCE ${busy_sources} APPEND PROPERTY COMPILE_OPTIONS -O2)

# This level inlines nothing, which makes geometry ten times slower.
file(GLOB_RECURSE idle_sources CONFIGURE_DEPENDS
  api/*.c cli/*.c core/records/*.c drivers/*.c eval/*.c infer/tasks/*.c train/common/*.c viz/*.c)
set_property(SOURCE ${idle_sources} APPEND PROPERTY COMPILE_OPTIONS -Og)
