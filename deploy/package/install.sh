#!/usr/bin/env bash
# install.sh BUILD ENVIRONMENT PREFIX
# Copies the programs, with all that they load from the environment, into a folder that can move.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
build=$1 environment=$2 prefix=$3
lib=$prefix/lib/cleave
share=$prefix/share/cleave
readelf=$environment/bin/$(uname -m)-conda-linux-gnu-readelf

# What is loaded with dlopen, so that nothing links to it. MKL picks its kernels by processor.
kernels=("$environment"/lib/libmkl_{def,mc[0-9]*,avx*,vml_*}.so.*)
plugins=("$environment"/lib/graphviz/libgvplugin_{core,dot_layout,pango}.so.?)
drivers=("$environment"/lib/libadbc_driver_postgresql.so)
launchers=("$environment"/bin/{mpiexec.gforker,mpiexec.hydra,hydra_pmi_proxy})
font=$environment/fonts/DejaVuSans.ttf

# Adds to `libraries` those of the environment that the given files link to, directly or not. ldd
# would leave out a library's second name, such as libgomp for libomp.
declare -A libraries
find_libraries() {
  local names name found=()
  names=$(LC_ALL=C "$readelf" --dynamic "$@" | sed -n 's/^.*(NEEDED).*\[\(.*\)]$/\1/p')
  for name in $names; do
    [[ -e $environment/lib/$name && ! -v libraries[$name] ]] || continue
    libraries[$name]=$environment/lib/$name
    found+=("${libraries[$name]}")
  done
  ((${#found[@]} == 0)) || find_libraries "${found[@]}"
}

# Copies libraries under the names that they are asked for. A library with two names is copied once,
# or it would be loaded twice.
copy_libraries() {
  local -A copied
  local file real
  for file; do
    real=$(realpath "$file")
    if [[ -v copied[$real] ]]; then
      ln -s "${copied[$real]}" "$lib/${file##*/}"
    else
      install -m 644 "$real" "$lib/${file##*/}"
      copied[$real]=${file##*/}
    fi
  done
}

copy_plugins() {
  local config=("$environment"/lib/graphviz/config[0-9]*) plugin
  install -D -m 644 -t "$lib/graphviz" "${plugins[@]}"
  for plugin in "${plugins[@]}"; do
    sed -n "/^${plugin##*/} /,/^}/p" "${config[0]}"
  done >"$lib/graphviz/${config[0]##*/}"
}

# Lists the packages that the given files come from, and copies the licences that came with those.
copy_licences() {
  local record package unpacked
  mkdir -p "$share/licenses"
  for record in "$environment"/conda-meta/*.json; do
    grep -qFf <(printf '"%s"\n' "${@#"$environment/"}") "$record" || continue
    package=$(basename "$record" .json)
    unpacked=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$record")
    [[ ! -d $unpacked/info/licenses ]] || cp -R "$unpacked/info/licenses" "$share/licenses/$package"
    echo "$package: $(sed -n 's/^ *"license": "\(.*\)",$/\1/p' "$record")"
  done >"$share/licenses/packages.txt"
}

if [[ $prefix -ef $build ]]; then
  echo "run: $prefix is the build folder. Install somewhere else." >&2
  exit 2
fi

umask 022
rm -rf "$lib" "$share"
mkdir -p "$lib" "$share"

install -D "$here/launcher.sh" "$prefix/bin/cleave"
install -D "$here/launcher.sh" "$prefix/bin/cleaved"
programs=("$build"/bin/{cleave,cleave-full,cleaved,cleave-worker})
for program in "${programs[@]}" "${launchers[@]}"; do
  install -D -t "$prefix/libexec" "$program"
  "$environment/bin/cmake" -DPROGRAM="$prefix/libexec/${program##*/}" -P "$here/relocate.cmake" \
    >/dev/null
done

find_libraries "${programs[@]}" "${launchers[@]}" "${kernels[@]}" "${drivers[@]}" "${plugins[@]}"
copy_libraries "${libraries[@]}" "${kernels[@]}" "${drivers[@]}"
copy_plugins
install -D -m 644 -t "$share/fonts" "$font" "$here/fonts.conf"
install -D -m 644 -t "$share/credit" "$build"/share/cleave/credit/*
install -D -m 644 -t "$share/systemd" "$here"/../systemd/*
copy_licences "${libraries[@]}" "${kernels[@]}" "${drivers[@]}" "${plugins[@]}" "$font"
