// Package onedir gets Salt's official onedir archives, checks them, and keeps them unpacked in the user's cache.
package onedir

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// firstMajor is the first release that came as a onedir archive.
const firstMajor = 3006

// Version is a release as Salt numbers it, such as 3008.2, 3008.0rc1 or 3008.3-1.
type Version string

var (
	numbered    = regexp.MustCompile(`^v?(\d{1,4})(?:\.(\d{1,3}))?(?:\.\d{1,3})?(?:rc(\d{1,3}))?(?:-(\d{1,3}))?$`)
	archiveName = regexp.MustCompile(`^salt-(.+)-onedir-([a-z]+)-(x86_64|amd64|arm64|aarch64)`)
)

// IsVersion reports whether a text is meant as the number of a release, whether or not there is an archive of that.
func IsVersion(text string) bool { return numbered.MatchString(text) }

// ParseVersion takes the number of a release that may have an archive.
func ParseVersion(text string) (Version, error) {
	parts := numbered.FindStringSubmatch(text)
	if parts == nil {
		return "", fmt.Errorf("%q is not the number of a Salt release, such as 3008.2", text)
	}
	v := Version(strings.TrimPrefix(text, "v"))
	if major, _ := strconv.Atoi(parts[1]); major < firstMajor {
		return "", fmt.Errorf("Salt %s has no onedir archive, since those begin with %d.0; install it, and pass the folder of its executables as the target", v, firstMajor)
	} else if parts[2] == "" {
		return "", fmt.Errorf("%s is a series; name one of its releases, such as %s.0", v, parts[1])
	}
	return v, nil
}

// Compare orders releases by their age.
func (v Version) Compare(other Version) int { return slices.Compare(v.rank(), other.rank()) }

func (v Version) rank() (rank []int) {
	const candidate = 3
	for i, part := range numbered.FindStringSubmatch(string(v)) {
		n, err := strconv.Atoi(part)
		if i == candidate && err != nil {
			n = math.MaxInt // A release comes after its candidates.
		}
		if i > 0 {
			rank = append(rank, n)
		}
	}
	return rank
}

// architecture is this machine's, by Salt's name for it.
func architecture() string {
	if runtime.GOARCH == "amd64" {
		return "x86_64"
	}
	return runtime.GOARCH
}

// Archive is the name of the release's archive for this machine.
func (v Version) Archive() string {
	return fmt.Sprintf("salt-%s-onedir-linux-%s.tar.xz", v, architecture())
}

// versionOf reads an archive's file name.
func versionOf(file string) (Version, error) {
	parts := archiveName.FindStringSubmatch(filepath.Base(file))
	if parts == nil {
		return "", fmt.Errorf("the name of %s does not say which release it holds; Salt names an archive like %s", file, Version("3008.2").Archive())
	}
	if its := strings.NewReplacer("amd64", "x86_64", "aarch64", "arm64").Replace(parts[3]); parts[2] != "linux" || its != architecture() {
		return "", fmt.Errorf("%s is for %s on %s, and this machine is linux on %s", file, parts[2], parts[3], architecture())
	}
	return ParseVersion(parts[1])
}
