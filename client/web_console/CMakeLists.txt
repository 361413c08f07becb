# The pages' files, compiled into the program. They are a library of their own, so that editing one
# compiles next to nothing.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/assets
     assets/*.css assets/*.html assets/*.js assets/*.svg)
list(TRANSFORM assets PREPEND assets/ OUTPUT_VARIABLE asset_files)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset_files})
set(rows "")
foreach(asset ${assets})
  file(READ assets/${asset} text)
  string(APPEND rows "{\"/${asset}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/assets.inc CONTENT "@rows@" @ONLY)

cleave_library(web_assets SOURCES assets.cc)
target_include_directories(cleave_web_assets PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
