#!/bin/sh
# Installed as bin/cleave and bin/cleaved. Graphviz, Fontconfig and OpenSSL would read their settings
# from a folder of the machine that built them, so this names others, then becomes the program.
self=$(readlink -f "$0")
prefix=${self%/bin/*}
export GVBINDIR="$prefix/lib/cleave/graphviz"
export FONTCONFIG_FILE="$prefix/share/cleave/fonts/fonts.conf"
export OPENSSL_CONF="${OPENSSL_CONF:-/dev/null}"
exec "$prefix/libexec/${self##*/}" "$@"
