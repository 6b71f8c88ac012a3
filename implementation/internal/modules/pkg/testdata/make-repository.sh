#!/bin/sh
# Builds small packages in the directory $1, and makes it apt's only source. For the specs' sandbox.
set -e
test -d /run/layers
mkdir -p "$1"
cd "$1"
build() {
	mkdir -p "$1-$2/DEBIAN" "$1-$2/etc"
	echo "$2" >"$1-$2/etc/$1.conf"
	echo "/etc/$1.conf" >"$1-$2/DEBIAN/conffiles"
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: Nobody <nobody@example.test>\nDescription: sample\n' \
		"$1" "$2" >"$1-$2/DEBIAN/control"
	dpkg-deb --build -Znone "$1-$2" "$1-$2.deb" >/dev/null
	if [ "$3" != unlisted ]; then
		cat "$1-$2/DEBIAN/control"
		printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$1-$2.deb" "$(wc -c <"$1-$2.deb")" "$(sha256sum <"$1-$2.deb" | cut -c-64)"
	fi
}
{
	build aa 1.0-1
	build aa 1.5-1
	build aa 2.0-1
	build bb 1:3.0
	build cc 0.1 unlisted
} >Packages
rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /etc/apt/preferences.d/* /var/lib/apt/lists/* /var/lib/dpkg/info/*
echo "deb [trusted=yes] file:$1 ./" >/etc/apt/sources.list
# An empty database keeps apt and dpkg quick.
: >/var/lib/dpkg/status
: >/var/lib/dpkg/triggers/File
