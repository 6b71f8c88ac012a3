package record

import "time"

// Purpose says why a sample was taken.
type Purpose string

// The purposes of a sample. All but the periodic and the idle ones wait for the descriptors to settle, and count
// them by kind.
const (
	Periodic Purpose = ""
	Baseline Purpose = "baseline" // before the first step
	Mark     Purpose = "mark"     // before, amid and after a step
	Before   Purpose = "before"   // before a step
	After    Purpose = "after"    // after a step
	Final    Purpose = "final"    // after the last step
	Idle     Purpose = "idle"     // one of a quick series while no step runs
)

// Sample is the state of one node's whole process tree, orphans included. If it is of a part, Node says which in brackets.
type Sample struct {
	Node    string  `json:"node"`
	Purpose Purpose `json:"purpose,omitempty"`
	// Step and Done place a mark: the step, and how many of its operations were over.
	Step string `json:"step,omitempty"`
	Done int    `json:"done,omitempty"`
	// Clock is the probe's own time, which measures intervals better than the entry's.
	Clock time.Duration `json:"clock"`
	// CPU is the time used by the tree so far, reaped children included.
	CPU   time.Duration  `json:"cpu"`
	Kinds map[string]int `json:"kinds,omitempty"`
	// Goroutines and Cache are measured only where a check asks for them. Goroutines is then Unreported for a daemon
	// that has none to tell of.
	Goroutines int    `json:"goroutines,omitempty"`
	Cache      *Cache `json:"cache,omitempty"`
	// Connections counts the established ones of a port, in the samples that a check takes of that.
	Connections int       `json:"connections,omitempty"`
	Processes   []Process `json:"processes"`
}

// Unreported is the Goroutines of a daemon that was asked for them, and is no saltgo.
const Unreported = -1

// Cache is what lies in a daemon's cache folder. Files counts folders too.
type Cache struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Process is one process of a tree.
type Process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	// State is the kernel's letter; it is R if any thread is runnable.
	State string        `json:"state"`
	CPU   time.Duration `json:"cpu"`
	PSS   uint64        `json:"pss,omitempty"`
	// Anonymous is the part of PSS that does not move when other processes map the same files.
	Anonymous   uint64 `json:"anonymous,omitempty"`
	Threads     int    `json:"threads"`
	Descriptors int    `json:"descriptors"`
	// MemoryUnread and DescriptorsUnread are set if the kernel would not tell, so that those figures mean nothing.
	MemoryUnread      bool `json:"memory_unread,omitempty"`
	DescriptorsUnread bool `json:"descriptors_unread,omitempty"`
}

// Descriptors is the number of open descriptors in the tree.
func (s *Sample) Descriptors() int {
	total := 0
	for _, p := range s.Processes {
		total += p.Descriptors
	}
	return total
}
