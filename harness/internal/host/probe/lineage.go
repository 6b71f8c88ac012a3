package probe

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// identity tells a process from an earlier one with the same id, by the inode of its folder in procfs.
type identity struct {
	pid   int
	inode uint64
}

// parents spares each sample the reading of every process on the machine: a process gets another parent only when
// its own ends.
type parents struct {
	mu sync.Mutex
	of map[identity]identity
}

var lineage parents

func (p *parents) children() map[int][]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	listed, before := listProcesses(), p.of
	inodes := make(map[int]uint64, len(listed))
	for _, process := range listed {
		inodes[process.pid] = process.inode
	}
	p.of = make(map[identity]identity, len(listed))
	children := map[int][]int{}
	for _, process := range listed {
		parent, known := before[process]
		if !known || inodes[parent.pid] != parent.inode {
			s, err := readStat(procDir(process.pid))
			if err != nil {
				continue
			}
			parent = identity{s.parent, inodes[s.parent]}
		}
		// A parent that was not listed has no inode to be known by. Only the first processes have none at all.
		if parent.inode != 0 || parent.pid == 0 {
			p.of[process] = parent
		}
		children[parent.pid] = append(children[parent.pid], process.pid)
	}
	return children
}

// listProcesses reads the folder itself, since package os does not pass on the inodes.
func listProcesses() (all []identity) {
	fd, err := unix.Open("/proc", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	const lengthAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	buffer := make([]byte, 16<<10)
	for {
		n, err := unix.Getdents(fd, buffer)
		if err != nil || n == 0 {
			return all
		}
		for entry := buffer[:n]; len(entry) > 0; entry = entry[binary.NativeEndian.Uint16(entry[lengthAt:]):] {
			name, _, _ := bytes.Cut(entry[nameAt:], []byte{0})
			if pid, err := strconv.Atoi(string(name)); err == nil {
				all = append(all, identity{pid, binary.NativeEndian.Uint64(entry)})
			}
		}
	}
}
