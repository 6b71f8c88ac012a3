// Package hostinfo reads facts about this machine from the kernel and from /etc. It starts no process.
package hostinfo

import (
	"os"
	"strconv"
	"strings"
)

// Text returns a small file without surrounding white space, or "" if it cannot be read.
func Text(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// Exists reports whether there is a file or folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Rows returns the fields of each line of a file, leaving out blank lines and # comments.
func Rows(path string) [][]string {
	var rows [][]string
	for line := range strings.Lines(Text(path)) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 0 {
			rows = append(rows, fields)
		}
	}
	return rows
}

// MemoryKiB returns the lines of /proc/meminfo by name.
func MemoryKiB() map[string]int64 {
	sizes := map[string]int64{}
	for _, row := range Rows("/proc/meminfo") {
		if len(row) > 1 {
			sizes[strings.TrimSuffix(row[0], ":")], _ = strconv.ParseInt(row[1], 10, 64)
		}
	}
	return sizes
}
