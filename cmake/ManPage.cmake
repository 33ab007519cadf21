# Writes thread.1 from the help of the program THREAD, so that the two cannot differ.
function(help_of result)
  execute_process(COMMAND ${THREAD} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX REPLACE "\n(['.])" "\n\\\\&\\1" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

help_of(overview --help)
set(page ".TH THREAD 1
.SH NAME
thread \\- plan a hybrid rigid and soft arm through narrow openings
.SH SYNOPSIS
.nf
${overview}.fi
.SH EXIT STATUS
0 done; 1 the system failed; 2 bad usage or input; 3 no safe plan, or a miss or a collision;
4 a device failed and the robot was stopped.
.SH COMMANDS
")
string(REGEX MATCHALL "\n  [a-z0-9]+( [a-z\\-]+)?  " commands "${overview}")
foreach(command IN LISTS commands)
  string(REPLACE "\\" "" command "${command}")
  separate_arguments(words UNIX_COMMAND "${command}")
  list(JOIN words " " command)
  help_of(help ${words} --help)
  string(APPEND page ".SS ${command}\n.nf\n${help}.fi\n")
endforeach()
file(WRITE thread.1 "${page}")
