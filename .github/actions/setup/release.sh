#!/usr/bin/env bash
# Installs the release that this action is pinned to, if it is one. Otherwise the action builds.
set -euo pipefail

build_instead() {
  echo "Building cairn: $1."
  exit
}

tag=v$(sed -n 's/^version = "\(.*\)".*/\1/p' "$(dirname "$0")/../../../Cargo.toml")
case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) build_instead "no release is made for $RUNNER_OS on $RUNNER_ARCH" ;;
esac
archive=cairn-$tag-$target.tar.gz
[ -n "$SETUP_REPOSITORY" ] || build_instead "the action is a local one"

folder=$(mktemp -d "$RUNNER_TEMP/cairn-release.XXXXXX")
cd "$folder"
download() {
  curl --silent --show-error --fail --location --proto-redir =https --retry 3 --max-time 300 --output "$1" \
    "$GITHUB_SERVER_URL/$SETUP_REPOSITORY/releases/download/$tag/$1" ||
    build_instead "$1 of the release $tag could not be downloaded"
}

# The commits after a release still have its version.
if [ "$SETUP_REF" != "$tag" ]; then
  download COMMIT
  [ "$(cat COMMIT)" = "$SETUP_REF" ] || build_instead "$SETUP_REF is not the release $tag"
fi

expected=$(tr A-F a-f <<< "${SETUP_SHA256:-}")
if [ -z "$expected" ]; then
  download SHA256SUMS
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' SHA256SUMS)
fi
download "$archive"
# macOS has only the second.
actual=$({ sha256sum "$archive" 2> /dev/null || shasum -a 256 "$archive"; } | cut -d ' ' -f 1)
if [ "$actual" != "$expected" ]; then
  echo "::error::$archive has the checksum $actual, where ${expected:-none} was expected."
  exit 1
fi

mkdir bin
tar -xzf "$archive" -C bin
bin/cairn --version || build_instead "the released binary does not run here"
echo "$folder/bin" >> "$GITHUB_PATH"
echo installed=true >> "$GITHUB_OUTPUT"
