package pyhost

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

//go:embed python/*.py python/*/*.py python/salt/*/*.py python/salt/*/*/*.py
var pythonFiles embed.FS

// launcher is the whole command line. The rest arrives as the first line on
// descriptor 3, so nothing has to be written to disk.
const launcher = "import json;inbox=open(3,'rb');sources=json.loads(inbox.readline());" +
	"exec(sources['bootstrap.py']);start(inbox,sources)"

const (
	// lastWordsBytes is how much of the child's standard error is kept to explain its death.
	lastWordsBytes = 8 << 10
	// outputGrace bounds the wait for output pipes that a daemon started by an extension still holds.
	outputGrace = 500 * time.Millisecond
)

func sourceBundle() ([]byte, error) {
	sources := map[string]string{}
	err := fs.WalkDir(pythonFiles, "python", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := pythonFiles.ReadFile(path)
		sources[strings.TrimPrefix(path, "python/")] = string(text)
		return err
	})
	if err != nil {
		return nil, err
	}
	line, err := json.Marshal(sources)
	return append(line, '\n'), err
}

// process is the running interpreter and our ends of its two pipes.
type process struct {
	to, from *os.File
	stderr   *stderrLog
	command  *exec.Cmd
	// reaped is closed once the process and its group are gone.
	reaped chan struct{}
}

func startProcess(config Config) (*process, error) {
	childReads, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childReads.Close()
	from, childWrites, err := os.Pipe()
	if err != nil {
		to.Close()
		return nil, err
	}
	defer childWrites.Close()
	p := &process{to: to, from: from, stderr: &stderrLog{log: config.Logger}, reaped: make(chan struct{})}
	p.command = exec.Command(config.Python, "-B", "-u", "-X", "faulthandler", "-c", launcher,
		"saltgo-extension-host", strconv.Itoa(pythonLogLevel(config.Logger)))
	p.command.ExtraFiles = []*os.File{childReads, childWrites}
	p.command.Stdout, p.command.Stderr, p.command.WaitDelay = config.Stdout, p.stderr, outputGrace
	if config.Stdout == nil {
		p.command.Stdout = os.Stdout
	}
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		to.Close()
		from.Close()
		return nil, fmt.Errorf("Python extensions need %s: %w", config.Python, err)
	}
	return p, nil
}

func (p *process) run(started chan<- error) {
	// Pdeathsig follows the thread that forked, so that thread must last as long as the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.command.Start()
	started <- err
	if err != nil {
		return
	}
	// Until it is reaped the child keeps its id, so the group cannot be someone else's.
	pid := p.command.Process.Pid
	for unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		continue
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL) // the group may be empty
	_ = p.command.Wait()                    // ProcessState has the outcome
	// Lets the reader finish what is in the pipe even if an escaped descendant holds it open.
	_ = p.from.SetReadDeadline(time.Now().Add(outputGrace))
	close(p.reaped)
}

// goLevel converts a Python level: those are 10 apart from debug at 10, and slog's are 4 apart from debug at -4.
func goLevel(pythonLevel int) slog.Level {
	if pythonLevel < 10 {
		return 2 * slog.LevelDebug // Salt's trace
	}
	return slog.Level((pythonLevel - 20) * 4 / 10)
}

// pythonLogLevel is the lowest level worth sending to log.
func pythonLogLevel(log *slog.Logger) int {
	for _, level := range []int{1, 10, 20, 30, 40} {
		if log.Enabled(context.Background(), goLevel(level)) {
			return level
		}
	}
	return 50
}

// stderrLog logs the child's standard error and keeps its end.
type stderrLog struct {
	log  *slog.Logger
	mu   sync.Mutex
	tail []byte
}

func (s *stderrLog) Write(text []byte) (int, error) {
	if line := bytes.TrimSpace(text); len(line) > 0 {
		s.log.Warn("Python extension: " + string(line))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail = append(s.tail, text...)
	s.tail = s.tail[max(0, len(s.tail)-lastWordsBytes):]
	return len(text), nil
}

func (s *stderrLog) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.ToValidUTF8(string(s.tail), "")
}
