package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// A request on the control socket is one msgpack controlRequest, ended by closing the sending side,
// and is answered by one controlReply. It lets salt-call run a function inside the daemon.
const (
	controlFormat   = 1
	controlMaxBytes = 16 << 20
	controlTimeout  = 30 * time.Second
)

type controlRequest struct {
	Format   int    `salt:"format"`
	JID      string `salt:"jid"`
	Function string `salt:"fun"`
	Args     []any  `salt:"arg"`
}

type controlReply struct {
	Return any    `salt:"return"`
	Error  string `salt:"error"`
}

func controlPath(address eventbus.Address) string {
	return strings.TrimSuffix(address.Pub, "_pub.ipc") + "_ctl.ipc"
}

// listen opens the event bus and the control socket. It fails if another daemon has them.
func (d *daemon) listen() (closeAll func(), err error) {
	address, err := busAddress(d.cfg)
	if err = errors.Join(err, os.MkdirAll(d.cfg.SockDir, 0o750)); err != nil {
		return nil, err
	}
	if d.bus, err = eventbus.Listen(eventbus.Config{Address: address, ListenerBytes: d.cfg.IPCWriteBuffer, Framing: eventbus.Framing(d.cfg.IPCFraming)}); err != nil {
		return nil, err
	}
	path := controlPath(address)
	os.Remove(path) // left by a crash, since the bus was free
	control, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		d.bus.Close()
		return nil, err
	}
	_ = os.Chmod(path, 0o600) // the peer's credentials are checked in any case
	context.AfterFunc(d.ctx, func() { control.Close() })
	events := d.bus.Subscribe("")
	d.goroutines.Go(func() { d.serveBusRequests(events) })
	d.goroutines.Go(func() { d.serveControl(control) })
	return func() {
		control.Close()
		d.bus.Close()
	}, nil
}

// serveBusRequests acts on the events by which salt-call and Python extensions ask the daemon for something.
func (d *daemon) serveBusRequests(events *eventbus.Subscription) {
	defer events.Close()
	for d.await(d.ready) {
		event, err := events.Next(d.ctx)
		if errors.Is(err, eventbus.ErrEvicted) {
			slog.Error("Requests on the minion's event bus were lost", "error", err)
			events = d.bus.Subscribe("") // the bus ends it on closing
			continue
		}
		switch what := execution.Refreshable(event.Tag); {
		case err != nil:
		case slices.Contains([]execution.Refreshable{
			execution.RefreshPillar, execution.RefreshGrains, execution.RefreshModules, execution.RefreshBeacons,
		}, what):
			err = d.via(nil).refresh(d.ctx, what)
		case event.Tag == "fire_master":
			err = d.via(nil).FireMaster(d.ctx, pyval.Str(event.Data.At("tag")), event.Data.At("data"))
		}
		if err != nil && d.ctx.Err() == nil {
			slog.Error("A request on the minion's event bus failed", "tag", event.Tag, "error", err)
		}
	}
}

func (d *daemon) serveControl(listener *net.UnixListener) {
	for d.ctx.Err() == nil {
		conn, err := listener.AcceptUnix()
		if err != nil {
			_ = delay.Sleep(d.ctx, signInPause) // out of descriptors, or stopping
			continue
		}
		d.goroutines.Go(func() {
			defer conn.Close()
			ctx, cancel := context.WithTimeout(d.ctx, controlTimeout)
			defer cancel()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			var reply controlReply
			var err error
			if reply.Return, err = d.answerControl(ctx, conn); err != nil {
				reply.Error = err.Error()
			}
			_ = writePacked(conn, reply) // the caller reports a missing reply
		})
	}
}

func (d *daemon) answerControl(ctx context.Context, conn *net.UnixConn) (any, error) {
	if !isOwnUser(conn) {
		return nil, errors.New("only the minion's own user and root may use its control socket")
	}
	var request controlRequest
	if err := readPacked(conn, &request); err != nil {
		return nil, err
	}
	if request.Format != controlFormat {
		return nil, fmt.Errorf("the daemon speaks control format %d, not %d; restart it", controlFormat, request.Format)
	}
	args := function.FromWire(request.Args)
	job := newJob(request.JID, value.NewMap("fun", request.Function, "jid", request.JID), true)
	return d.newEnv(nil, job).Call(ctx, request.Function, args)
}

func isOwnUser(conn *net.UnixConn) (own bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		own = err == nil && (peer.Uid == 0 || int(peer.Uid) == os.Geteuid())
	})
	return own
}

func (c *core) InDaemon(ctx context.Context, name string, args function.Args) (result any, ran bool, err error) {
	address, err := busAddress(c.cfg)
	if c.bus != nil || err != nil {
		return nil, false, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: controlPath(address), Net: "unix"})
	if errors.Is(err, fs.ErrPermission) {
		return nil, false, err
	} else if err != nil {
		return nil, false, nil
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	var reply controlReply
	request := controlRequest{Format: controlFormat, JID: jobcache.NewJID(), Function: name, Args: args.Wire()}
	if err := cmp.Or(writePacked(conn, request), readPacked(conn, &reply)); err != nil {
		return nil, true, fmt.Errorf("the minion daemon did not answer: %w", err)
	}
	if reply.Error != "" {
		return nil, true, errors.New(reply.Error)
	}
	return reply.Return, true, nil
}

func writePacked(conn *net.UnixConn, message any) error {
	packed, err := value.Pack(message, value.Modern)
	if err == nil {
		_, err = conn.Write(packed)
	}
	return errors.Join(err, conn.CloseWrite())
}

func readPacked(conn *net.UnixConn, message any) error {
	packed, err := io.ReadAll(io.LimitReader(conn, controlMaxBytes))
	if err != nil {
		return err
	}
	unpacked, err := value.Unpack(packed)
	if err != nil {
		return err
	}
	return value.Decode(unpacked, message)
}
