package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// errSignalled is the cause with which saltutil.term_job and its kin cancel a job.
var errSignalled = errors.New("the job was ended by a signal")

// daemonMark flags, in a job's record, that its pid is the daemon's and must not be signalled.
const daemonMark = "_saltgo_daemon"

// jobTable knows the jobs of this process, and through Salt's proc folder those of others.
type jobTable struct {
	dir string

	mu   sync.Mutex
	jobs map[*execution.Job]*tracked
}

type tracked struct {
	cancel  context.CancelCauseFunc
	running bool
	// ran is closed when the job's work is over.
	ran chan struct{}
}

func newJobTable(cacheDir string) *jobTable {
	return &jobTable{dir: filepath.Join(cacheDir, "proc"), jobs: map[*execution.Job]*tracked{}}
}

// newJob describes a job of this process. It takes over data.
func newJob(jid string, data *value.Map, inDaemon bool) *execution.Job {
	data.Set("pid", os.Getpid())
	name, _ := data.At("fun").(string)
	return &execution.Job{JID: jid, Function: name, PID: os.Getpid(), InDaemon: inDaemon, Data: data}
}

// add lists a job as waiting until remove is called, and returns the context that signals cancel.
func (t *jobTable) add(ctx context.Context, job *execution.Job) (jobCtx context.Context, remove func()) {
	jobCtx, cancel := context.WithCancelCause(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs[job] = &tracked{cancel: cancel, ran: make(chan struct{})}
	return jobCtx, func() {
		cancel(nil)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.jobs, job)
	}
}

// run lists an added job as running, for other processes too, while work lasts.
func (t *jobTable) run(job *execution.Job, work func()) {
	setRunning := func(running bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.jobs[job].running = running
		if !running {
			close(t.jobs[job].ran)
		}
	}
	setRunning(true)
	defer setRunning(false)
	if erase, err := t.record(job); err != nil {
		slog.Warn("Other processes will not see this job", "jid", job.JID, "error", err)
	} else {
		defer erase()
	}
	work()
}

// awaitRunning waits, for at most limit, until the jobs that are running now have ended.
func (t *jobTable) awaitRunning(limit time.Duration) {
	var ends []chan struct{}
	t.mu.Lock()
	for _, state := range t.jobs {
		if state.running {
			ends = append(ends, state.ran)
		}
	}
	t.mu.Unlock()
	expired := time.After(limit)
	for _, end := range ends {
		select {
		case <-end:
		case <-expired:
			return
		}
	}
}

// record writes a job's file and holds a lock on it. The kernel drops the lock with the process, so
// a file left by a crash is never taken for a running job, even when its pid has been reused.
func (t *jobTable) record(job *execution.Job) (erase func(), err error) {
	data := job.Data.Clone()
	data.Set(daemonMark, job.InDaemon)
	packed, err := value.Pack(data, value.Modern)
	if err = errors.Join(err, os.MkdirAll(t.dir, 0o700)); err != nil {
		return nil, err
	}
	path := filepath.Join(t.dir, filepath.Base(filepath.Clean("/"+job.JID)))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	erase = func() {
		os.Remove(path)
		file.Close()
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = file.Write(packed)
	}
	if err != nil {
		erase()
	}
	return erase, err
}

func (t *jobTable) list(running bool) (jobs []*execution.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for job, state := range t.jobs {
		if state.running == running {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func oldestFirst(jobs []*execution.Job) []*execution.Job {
	slices.SortFunc(jobs, func(a, b *execution.Job) int { return strings.Compare(a.JID, b.JID) })
	return jobs
}

func (t *jobTable) waiting() []*execution.Job { return oldestFirst(t.list(false)) }

func (t *jobTable) running() []*execution.Job {
	jobs := t.list(true)
	entries, _ := os.ReadDir(t.dir)
	for _, entry := range entries {
		if job := readRecord(filepath.Join(t.dir, entry.Name())); job != nil && job.PID != os.Getpid() {
			jobs = append(jobs, job)
		}
	}
	return oldestFirst(jobs)
}

// readRecord returns the job in a file if it is still running, and removes the file if it is not.
func readRecord(path string) *execution.Job {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	packed, _ := io.ReadAll(file)
	stored, _ := value.Unpack(packed)
	data, ok := stored.(*value.Map)
	if !ok || !data.Has(daemonMark) {
		return nil // not yet written, or Python Salt's
	}
	if unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil {
		os.Remove(path)
		return nil
	}
	job := &execution.Job{JID: pyval.Str(data.At("jid")), InDaemon: data.At(daemonMark) == true, Data: data}
	job.Function, _ = data.At("fun").(string)
	data.Delete(daemonMark)
	if function.Convert(data.At("pid"), &job.PID) != nil || job.PID <= 0 {
		return nil
	}
	return job
}

func (t *jobTable) signal(job *execution.Job, signal syscall.Signal) error {
	t.mu.Lock()
	state, ours := t.jobs[job]
	t.mu.Unlock()
	ending := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGTERM}
	switch {
	case !ours && job.PID == os.Getpid():
		return nil // it has just finished
	case !ours && job.InDaemon:
		return errors.New("the job belongs to a minion daemon that cannot be reached")
	case !ours:
		return syscall.Kill(job.PID, signal)
	case !slices.Contains(ending, signal):
		return fmt.Errorf("signal %d is not available: a job is not a process in saltgo, and can only be ended", int(signal))
	}
	state.cancel(errSignalled)
	return nil
}

// slots limits how many jobs run at once. The rest wait in order of arrival.
type slots struct {
	limit, queueLimit int

	mu    sync.Mutex
	used  int
	queue []chan struct{}
}

// request returns a ticket that is closed when the job may run, or false if the queue is full.
// The ticket must be given back to release.
func (s *slots) request() (ticket chan struct{}, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ticket = make(chan struct{})
	switch {
	case s.limit <= 0 || s.used < s.limit:
		s.used++
		close(ticket)
	case len(s.queue) < s.queueLimit:
		s.queue = append(s.queue, ticket)
	default:
		return nil, false
	}
	return ticket, true
}

func (s *slots) release(ticket chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch i := slices.Index(s.queue, ticket); {
	case i >= 0:
		s.queue = slices.Delete(s.queue, i, i+1)
	case len(s.queue) > 0:
		close(s.queue[0])
		s.queue = s.queue[1:]
	default:
		s.used--
	}
}
