package own

import (
	"regexp"
	"slices"
	"strings"
)

// identityGrains have a value of their own on each machine.
var identityGrains = strings.Fields(`id host fqdn fqdns nodename localhost ipv4 ipv6 fqdn_ip4 fqdn_ip6 ip_interfaces ip4_interfaces
	ip6_interfaces hwaddr_interfaces machine_id uuid serialnumber boardserialnumber server_id boot_id`)

// IsIdentity reports whether a grain tells one machine from all others.
func IsIdentity(grain string) bool { return slices.Contains(identityGrains, grain) }

// PlatformGrains decide which of Salt's modules load, and what grains.filter_by picks.
var PlatformGrains = []string{"os", "os_family", "osfinger", "osrelease", "osmajorrelease", "oscodename", "osarch", "kernel", "init"}

// coreGrain matches the other grains that Salt finds by itself.
var coreGrain = regexp.MustCompile(`^(?:bios|board|cpu|gpu|num_|kernel|lsb_|os|zfs_|lvm|mdadm|mem_|swap_|ip[46]?_|virtual|systemd|selinux|locale_|efi)|` +
	`^(?:cwd|disks|ssds|dns|domain|gid|uid|groupname|username|manufacturer|productname|path|systempath|ps|shell|transactional)$`)

// Commonness is 0 for a grain that a site has set itself, 1 for one of the platform, and 2 for the rest.
func Commonness(grain string) int {
	switch {
	case slices.Contains(PlatformGrains, grain):
		return 1
	case IsIdentity(grain) || coreGrain.MatchString(grain):
		return 2
	}
	return 0
}

var serial = regexp.MustCompile(`\b[0-9a-f]*\d[0-9a-f]{5,}\b|\d+`)

// Shape is an id without its numbers: web01 and web17 have the same.
func Shape(id string) string { return serial.ReplaceAllString(id, "#") }
