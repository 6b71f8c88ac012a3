package agent

import (
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
)

// doorSocket lies in a host's folder, which only the user who runs the site can open.
const doorSocket = "door.sock"

// chunk is some of a command's output, or its end.
type chunk struct {
	Stdout, Stderr []byte
	Exited         bool
	Status         int
}

// OpenDoor lets [Enter] run commands on this host, with these variables.
func (a *Agent) OpenDoor(env []string, _ *None) error {
	listener, err := net.Listen("unix", filepath.Join(a.root, doorSocket))
	if err != nil {
		return err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go a.serveVisitor(conn, env)
		}
	}()
	return nil
}

// serveVisitor runs one command, until it ends or the visitor hangs up.
func (a *Agent) serveVisitor(conn net.Conn, env []string) {
	defer conn.Close()
	var argv []string
	if gob.NewDecoder(conn).Decode(&argv) != nil || len(argv) == 0 {
		return
	}
	a.work.Add(1)
	defer a.work.Done()
	var mu sync.Mutex
	encoder := gob.NewEncoder(conn)
	send := func(c chunk) {
		mu.Lock()
		defer mu.Unlock()
		_ = encoder.Encode(c) // A visitor who has hung up is noticed below.
	}
	tree, err := keeper.Start(a.saltsim, keeper.Command{
		Argv: argv, Env: a.environment(env), Dir: a.root, Confinement: a.confine(keeper.Confinement{}),
		Stdout: sink(func(p []byte) { send(chunk{Stdout: p}) }), Stderr: sink(func(p []byte) { send(chunk{Stderr: p}) }),
	})
	if err != nil {
		const notFound = 127
		send(chunk{Stderr: fmt.Appendln(nil, err), Exited: true, Status: notFound})
		return
	}
	hungUp := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		close(hungUp)
	}()
	select {
	case <-tree.Exited:
	case <-hungUp:
	case <-a.ctx.Done():
		conn.Close() // A visitor who does not read must not hold the agent up.
	}
	tree.Kill()
	send(chunk{Exited: true, Status: tree.Exit.Code})
}

type sink func([]byte)

func (s sink) Write(p []byte) (int, error) {
	s(p)
	return len(p), nil
}

// Enter runs a command on the host whose folder is given, and returns its exit code. Only the output is passed on, so
// that the site never holds the user's terminal.
func Enter(folder string, argv []string, stdout, stderr io.Writer) (int, error) {
	conn, err := net.Dial("unix", filepath.Join(folder, doorSocket))
	if err != nil {
		return 0, fmt.Errorf("no site is being kept at %s: %w", folder, err)
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(argv); err != nil {
		return 0, err
	}
	for decoder := gob.NewDecoder(conn); ; {
		var c chunk
		if err := decoder.Decode(&c); err != nil {
			return 0, fmt.Errorf("the site has ended: %w", err)
		}
		_, _ = stdout.Write(c.Stdout) // A closed pipe ends this process by itself.
		_, _ = stderr.Write(c.Stderr)
		if c.Exited {
			return c.Status, nil
		}
	}
}
