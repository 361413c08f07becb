#!/bin/sh
# settings.sh [--reset] FOLDER SETTINGS...
# Puts the top-level keys of each SETTINGS, a YAML text, in FOLDER/party.yaml. A later text wins.
# A key that the last run set and this one does not is removed. Other keys are the owner's, and stay
# unless --reset is given. If that would lose an edit, the file is first copied, with a warning.
# The chart and Compose both use this. The image's base is only known to have a shell and coreutils.
set -eu

reset=false
if [ "$1" = --reset ]; then reset=true && shift; fi
file=$1/party.yaml
# What the last run set.
record=$1/party.yaml.applied
shift

# Sets `key` if the line $1 starts a top-level entry.
read_key() {
  case $1 in
    [[:alpha:]\"\']*:*) key=${1%%:*} && key=${key#[\"\']} && key=${key%%[\"\' ]*} ;;
    *) return 1 ;;
  esac
}

# Prints the top-level keys of the text $1, with a space on both sides of each.
keys() {
  printf '%s\n' "$1" | while IFS= read -r line; do
    if read_key "$line"; then printf ' %s ' "$key"; fi
  done
}

# Prints the entries of the text $3 whose keys are (`only`) or are not (`except`) among $2. A
# comment at the start of a line belongs to no key.
entries() {
  printf '%s\n' "$3" | while IFS= read -r line; do
    read_key "$line" || true
    case $line in
      '' | ---*) continue ;;
      '#'*) side=except ;;
      *) case $2 in *" ${key:-.} "*) side=only ;; *) side=except ;; esac ;;
    esac
    if [ "$side" = "$1" ]; then printf '%s\n' "$line"; fi
  done
}

# Whether the text $1 is empty or starts with a key. One JSON object, say, cannot be edited by lines.
has_entries() {
  printf '%s\n' "$1" | while IFS= read -r line; do
    case ${line#"${line%%[! ]*}"} in '' | '#'* | ---*) continue ;; esac
    read_key "$line" || exit 1
    break
  done
}

wanted=
for text; do
  if ! has_entries "$text"; then
    echo "error: write each setting as KEY: VALUE at the start of a line, and not as: $text" >&2
    exit 2
  fi
  wanted=$(entries except "$(keys "$text")" "$wanted" && entries only "$(keys "$text")" "$text")
done
current=$(if [ -e "$file" ]; then cat "$file"; fi)
applied=$(if [ -e "$record" ]; then cat "$record"; fi)

replaced=$(keys "$wanted" && keys "$applied")
if $reset; then replaced=$replaced$(keys "$current"); fi
kept=$(entries except "$replaced" "$current")

lost=
for name in $(keys "$(entries only "$replaced" "$current")"); do
  entry=$(entries only " $name " "$current")
  [ "$entry" = "$(entries only " $name " "$applied")" ] ||
    [ "$entry" = "$(entries only " $name " "$wanted")" ] || lost="$lost $name"
done
has_entries "$current" || lost=' all' kept=
if [ -n "$lost" ]; then
  copy=$(mktemp "$file.edited-$(date -u +%Y%m%d)-XXXX")
  cat "$file" >"$copy"
  echo "warning: replaced these keys of $file:$lost. The earlier file is $copy." >&2
fi
if [ -n "$(keys "$kept")" ]; then
  names=$(keys "$kept" | tr -s ' ')
  echo "Kept these keys of $file:${names% }" >&2
fi

# Replaces the file $1 at once, with the lines that follow.
write() {
  target=$1 && shift
  printf '%s\n' "$@" >"$target.part"
  sync "$target.part"
  mv "$target.part" "$target"
}

write "$file" "$wanted" ${kept:+"$kept"}
write "$record" "$wanted"
