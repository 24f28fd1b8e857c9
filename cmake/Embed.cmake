# embed_text(TARGET SYMBOL FILE...) compiles the files into TARGET as `const char SYMBOL[]`.
#
# embed_script(TARGET SYMBOL MODULE...) does the same for JavaScript modules, which it joins into one
# plain script without comments. So each must come after those that it imports from, no two may
# declare the same name, and a comment must have its lines to itself.
#
# The build runs this same file as a script to write the C source.
if(CMAKE_SCRIPT_MODE_FILE)
  set(text "")
  foreach(input IN LISTS INPUTS)
    file(READ "${input}" part)
    string(APPEND text "${part}")
  endforeach()

  if(IS_SCRIPT)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
    string(REGEX REPLACE "\nexport " "\n" text "${text}")
    string(REGEX REPLACE "\n *(//|/\\*\\*|\\*)( [^\n]*|/)?" "\n" text "${text}")
    string(REGEX REPLACE "\n[\n ]+" "\n" text "${text}")
    set(text "(function () {\n\"use strict\";${text}})();\n")
  endif()

  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
  file(WRITE "${OUTPUT}" "const char ${SYMBOL}[] = {${characters} 0};\n")
  return()
endif()

function(embed target symbol is_script)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" OUTPUT_VARIABLE inputs)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${inputs}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}"
            "-DIS_SCRIPT=${is_script}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${inputs} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

function(embed_text target symbol)
  embed(${target} ${symbol} OFF ${ARGN})
endfunction()

function(embed_script target symbol)
  embed(${target} ${symbol} ON ${ARGN})
endfunction()
