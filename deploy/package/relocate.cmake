# Makes the installed PROGRAM look for its libraries in its own prefix, and nowhere else.
file(RPATH_SET FILE "${PROGRAM}" NEW_RPATH "$ORIGIN/../lib/cleave")
