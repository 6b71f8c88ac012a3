package grains

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
)

// readOSRelease reads the variables of os-release(5).
func readOSRelease() map[string]string {
	return parseOSRelease(cmp.Or(hostinfo.Text("/etc/os-release"), hostinfo.Text("/usr/lib/os-release")))
}

func parseOSRelease(text string) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(text) {
		if name, setting, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			variables[name] = strings.Trim(setting, `"'`)
		}
	}
	return variables
}

// saltName returns the os and os_family grains for an os-release ID; an unknown ID gives none.
func saltName(id string) (os, family string) {
	names := map[string][2]string{
		"debian": {"Debian", "Debian"}, "ubuntu": {"Ubuntu", "Debian"}, "raspbian": {"Raspbian", "Debian"},
		"linuxmint": {"Mint", "Debian"}, "pop": {"Pop", "Debian"}, "kali": {"Kali", "Debian"}, "devuan": {"Devuan", "Debian"},
		"rhel": {"RedHat", "RedHat"}, "centos": {"CentOS", "RedHat"}, "fedora": {"Fedora", "RedHat"},
		"rocky": {"Rocky", "RedHat"}, "almalinux": {"AlmaLinux", "RedHat"}, "amzn": {"Amazon", "RedHat"},
		"ol": {"OEL", "RedHat"}, "photon": {"VMware Photon OS", "RedHat"},
		"suse": {"SUSE", "Suse"}, "sles": {"SUSE", "Suse"}, "sled": {"SUSE", "Suse"},
		"opensuse-leap": {"SUSE", "Suse"}, "opensuse-tumbleweed": {"SUSE", "Suse"},
		"arch": {"Arch", "Arch"}, "manjaro": {"Manjaro", "Arch"}, "alpine": {"Alpine", "Alpine"},
		"gentoo": {"Gentoo", "Gentoo"}, "void": {"Void", "Void"}, "nixos": {"NixOS", "NixOS"},
	}[id]
	return names[0], names[1]
}

func (c collection) addDistribution(release map[string]string, debianVersion string) {
	fullName := cmp.Or(release["NAME"], "Linux")
	os, family := saltName(release["ID"])
	for like := range strings.FieldsSeq(release["ID_LIKE"]) {
		if family == "" {
			_, family = saltName(like)
		}
	}
	if fullName == "CentOS Stream" {
		os = fullName
	}
	os = cmp.Or(os, fullName)
	family = cmp.Or(family, os)
	version := release["VERSION_ID"]
	if version == "" && os == "Debian" {
		version = debianVersion // testing and unstable have no number
	}
	codename := cmp.Or(release["VERSION_CODENAME"], parenthesised(release["VERSION"]), release["PRETTY_NAME"])

	c.set("os", os)
	c.set("os_family", family)
	c.set("osfullname", fullName)
	c.set("oscodename", codename)
	c.set("osrelease", version)
	c.set("lsb_distrib_id", fullName)
	c.set("lsb_distrib_release", version)
	c.set("lsb_distrib_codename", codename)
	c.set("osarch", packageArchitecture(family, c.text("cpuarch")))
	if version == "" {
		return
	}

	parts := versionParts(version)
	c.set("osrelease_info", parts)
	if major, ok := parts[0].(int64); ok {
		c.set("osmajorrelease", major)
	}
	fingerName, fingerVersion := fullName, version
	if slices.Contains([]string{"Debian", "Raspbian"}, os) {
		fingerName = os
	}
	if !slices.Contains([]string{"Ubuntu", "Pop", "NixOS"}, os) {
		fingerVersion, _, _ = strings.Cut(version, ".")
	}
	c.set("osfinger", fingerName+"-"+fingerVersion)
}

func parenthesised(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	inner, _, _ := strings.Cut(rest, ")")
	return inner
}

func packageArchitecture(family, cpu string) string {
	if family != "Debian" {
		return cpu
	}
	debian := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i686": "i386", "armv7l": "armhf", "ppc64le": "ppc64el"}
	return cmp.Or(debian[cpu], cpu)
}
