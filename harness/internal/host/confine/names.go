package confine

import (
	"fmt"
	"os"
	"regexp"
)

// nameFiles gives the files in /etc that a host needs in place of the machine's, by path. No resolver or directory
// service can be reached from it, so its own name and its user's must be in them.
func nameFiles(me account) (map[string]string, error) {
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	hosts, _ := os.ReadFile("/etc/hosts") // A machine may have none of these files.
	resolver, _ := os.ReadFile("/etc/resolv.conf")
	// As a file of the host's own, the resolver's can be changed by whoever runs the site.
	files := map[string]string{"/etc/hosts": string(hosts), "/etc/resolv.conf": string(resolver)}
	for _, name := range []string{"localhost", hostname} {
		if !regexp.MustCompile(`(?m)^[\d.]+[^#\n]*[ \t]` + regexp.QuoteMeta(name) + `(\s|$)`).Match(hosts) {
			files["/etc/hosts"] += "\n127.0.0.1 " + name + "\n"
		}
	}
	require := func(path string, id int, entry string) {
		text, _ := os.ReadFile(path)
		if !regexp.MustCompile(fmt.Sprintf(`(?m)^[^:\n]*:[^:\n]*:%d:`, id)).Match(text) {
			files[path] = entry + "\n" + string(text)
		}
	}
	uid, gid := os.Geteuid(), os.Getegid()
	require("/etc/passwd", uid, fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh", me.Name, uid, gid, me.Home))
	require("/etc/group", gid, fmt.Sprintf("%s:x:%d:", me.Name, gid))
	return files, nil
}
