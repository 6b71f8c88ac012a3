package jobcache

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"syscall"
	"time"
)

// idleJournals is how many jobs are remembered between returns. A forgotten job
// costs one scan of its file when its next return comes.
const idleJournals = 1024

// burst is how close together returns must come for their file to stay open, and how long it then does.
const burst = 20 * time.Millisecond

// journal appends to one job's returns file. Returns that arrive during a write
// share the next one.
type journal struct {
	users int // guarded by Cache.mu

	mu      sync.Mutex
	waiting *batch

	writing sync.Mutex // held during a write; guards the fields below and batch results
	checked bool
	path    string // empty if returns are discarded
	// file stays open for a moment once returns come in quick succession.
	file      *os.File
	lastWrite time.Time
}

type batch struct {
	records []byte
	written bool
	err     error
}

func (c *Cache) acquire(jid string) *journal {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := c.journals[jid]
	if j == nil {
		for other, idle := range c.journals {
			if len(c.journals) < idleJournals {
				break
			}
			if idle.users == 0 {
				delete(c.journals, other)
			}
		}
		j = &journal{}
		c.journals[jid] = j
	}
	j.users++
	return j
}

func (c *Cache) release(j *journal) {
	c.mu.Lock()
	j.users--
	c.mu.Unlock()
}

// append returns once payload is written. locate creates the job's folder and
// names its file.
func (j *journal) append(payload []byte, locate func() (string, error)) error {
	header := recordHeader(payload)
	j.mu.Lock()
	if j.waiting == nil {
		j.waiting = &batch{records: make([]byte, 0, len(header)+len(payload))}
	}
	mine := j.waiting
	mine.records = append(append(mine.records, header[:]...), payload...)
	j.mu.Unlock()

	j.writing.Lock()
	defer j.writing.Unlock()
	if !mine.written {
		j.mu.Lock()
		j.waiting = nil
		j.mu.Unlock()
		mine.written = true
		mine.err = j.write(mine.records, locate)
		if errors.Is(mine.err, fs.ErrNotExist) { // the job expired meanwhile
			mine.err = j.write(mine.records, locate)
		}
	}
	return mine.err
}

func (j *journal) write(records []byte, locate func() (string, error)) (err error) {
	// A failed write may leave part of a record, which the next check cuts off.
	defer func() { j.checked = err == nil }()
	if !j.checked {
		if j.path, err = locate(); err == nil && j.path != "" {
			err = repairJournal(j.path)
		}
	}
	if err != nil || j.path == "" {
		return err
	}
	now := time.Now()
	inBurst := now.Sub(j.lastWrite) < burst
	j.lastWrite = now
	if j.file == nil && !inBurst {
		return appendFile(j.path, records)
	}
	if j.file == nil {
		if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return err
		}
		time.AfterFunc(burst, j.closeFile)
	}
	_, err = j.file.Write(records)
	return err
}

func (j *journal) closeFile() {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.file.Close(); err != nil {
		slog.Error("Cannot close a job's returns", "error", err)
	}
	j.file = nil
}

// appendFile costs three system calls; os.OpenFile would add five to offer the
// file to the poller.
func appendFile(path string, data []byte) error {
	fd, err := syscall.Open(path, os.O_WRONLY|os.O_APPEND|syscall.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	for len(data) > 0 && err == nil {
		var n int
		if n, err = syscall.Write(fd, data); err == nil {
			data = data[n:]
		} else if errors.Is(err, syscall.EINTR) {
			err = nil
		}
	}
	if err = errors.Join(err, syscall.Close(fd)); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}
