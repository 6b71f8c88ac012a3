package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Program is the path of saltsim on a host.
const Program = "/.saltsim/saltsim"

// Sandbox is the harness's end of a holder.
type Sandbox struct {
	holder   *exec.Cmd
	requests *os.File
	spec     hostSpec
	hosts    atomic.Int64
}

// hostSpec is what a host is made from.
type hostSpec struct {
	Saltsim string
	// Folder is the host's own, inside the site's, and has the same path on the host.
	Folder    string
	Args, Env []string
	Account   account
	// Writable are folders in which an ordinary user expects to be able to write.
	Writable []string
	// HasDisk asks for the small disk.
	HasDisk bool
}

// Open makes the namespaces and the folder of a site. They last until Close, or until this process ends.
func Open(saltsim string) (*Sandbox, error) {
	attributes, err := holderAttributes()
	if err != nil {
		return nil, err
	}
	folder, err := makeFolder()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoFolder, err)
	}
	s := &Sandbox{spec: hostSpec{Saltsim: saltsim, Folder: folder, Account: currentAccount(), Writable: writableFolders(folder)}}
	s.holder = exec.Command(saltsim, append([]string{Subcommand, holderStep, folder}, readSettings()...)...)
	// The site gets a pipe, since through /proc it could open the caller's own file or terminal anew.
	s.holder.Env, s.holder.SysProcAttr, s.holder.Stderr = RaceSettings(), attributes, struct{ io.Writer }{os.Stderr}
	if err := s.startHolder(); err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	return s, nil
}

func (s *Sandbox) startHolder() error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(ends[1]), "requests")
	defer theirs.Close()
	s.requests, s.holder.Stdin = os.NewFile(uintptr(ends[0]), "requests"), theirs
	if err := s.holder.Start(); err != nil {
		s.requests.Close()
		return fmt.Errorf("cannot make user namespaces: %w", whyNoClone(err))
	}
	return nil
}

// whyNoClone rewords the error for a limit on namespaces, which is that of a full disk.
func whyNoClone(err error) error {
	if errors.Is(err, unix.ENOSPC) {
		return errors.New("a limit in /proc/sys/user allows no more")
	}
	return err
}

// Start makes a host whose first process is saltsim, with the host's folder after the arguments. It returns that
// process's input and output. It may be called concurrently.
func (s *Sandbox) Start(env []string, withDisk bool, args ...string) (in, out *os.File, err error) {
	spec := s.spec
	spec.Folder = filepath.Join(spec.Folder, strconv.FormatInt(s.hosts.Add(1), 10))
	spec.Args, spec.Env, spec.HasDisk = append(args, spec.Folder), env, withDisk
	request, err := json.Marshal(spec)
	if err != nil {
		return nil, nil, err
	}
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	problems, theirProblems, problemsErr := os.Pipe()
	if err = errors.Join(inErr, outErr, problemsErr); err == nil {
		rights := unix.UnixRights(int(theirIn.Fd()), int(theirOut.Fd()), int(theirProblems.Fd()))
		err = unix.Sendmsg(int(s.requests.Fd()), request, rights, nil, unix.MSG_NOSIGNAL)
	}
	closeAll(theirIn, theirOut, theirProblems)
	if err == nil {
		err = readProblem(problems)
	}
	problems.Close()
	if err != nil {
		closeAll(in, out)
		return nil, nil, err
	}
	return in, out, nil
}

// Close ends all that still runs in the site, and waits until its folder is gone.
func (s *Sandbox) Close() error {
	s.requests.Close()
	return s.holder.Wait()
}

// Try says why this machine cannot confine a site, or returns nil. Nothing less than making a host would show it:
// distributions and containers forbid different steps.
func Try(saltsim string, args ...string) error {
	s, err := Open(saltsim)
	if err != nil {
		return err
	}
	in, out, err := s.Start(nil, false, args...)
	if err == nil {
		closeAll(in, out)
	}
	return errors.Join(err, s.Close())
}

// problem carries an error between processes, with its number.
type problem struct {
	Text  string
	Errno syscall.Errno
}

func (p problem) Error() string { return p.Text }

func (p problem) Unwrap() error { return p.Errno }

func writeProblem(to io.Writer, err error) {
	p := problem{Text: err.Error()}
	errors.As(err, &p.Errno)
	_ = json.NewEncoder(to).Encode(p) // A harness that cannot be told has died.
}

// readProblem returns nil if the pipe is closed with nothing in it, as the host's last exec does.
func readProblem(from io.Reader) error {
	var p problem
	err := json.NewDecoder(from).Decode(&p)
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	return p
}

func closeAll(files ...io.Closer) {
	for _, file := range files {
		file.Close()
	}
}
