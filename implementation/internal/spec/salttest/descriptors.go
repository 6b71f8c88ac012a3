package salttest

import (
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
)

// WatchDescriptors returns a count of the descriptors that this process opened after the call and still holds. A
// difference of totals would not do: what earlier specs left behind closes at any time, and would hide a leak.
func WatchDescriptors() func() int {
	before := openDescriptors()
	return func() int {
		opened := 0
		for number, target := range openDescriptors() {
			if before[number] != target {
				opened++
			}
		}
		return opened
	}
}

// openDescriptors gives what each number stands for. The listing's own descriptor is closed by then, and left out.
func openDescriptors() map[string]string {
	const folder = "/proc/self/fd"
	entries, err := os.ReadDir(folder)
	Expect(err).NotTo(HaveOccurred())
	open := map[string]string{}
	for _, entry := range entries {
		if target, err := os.Readlink(filepath.Join(folder, entry.Name())); err == nil {
			open[entry.Name()] = target
		}
	}
	return open
}
