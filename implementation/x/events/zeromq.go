package events

import (
	"context"
	"fmt"
	"net"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
)

// zeroMQPush is the role of whoever fires events on a ZeroMQ bus.
const zeroMQPush zeromq.Role = "PUSH"

// ZeroMQListener reads the event bus of a master older than 2016.3, which is a ZeroMQ PUB socket.
type ZeroMQListener struct {
	conn net.Conn
	zmtp *zeromq.Conn
}

// DialZeroMQ subscribes to every event in a master's sock_dir. The result outlives ctx, and the caller must
// Close it.
func DialZeroMQ(ctx context.Context, sockDir string) (*ZeroMQListener, error) {
	return openZeroMQBus(ctx, eventbus.MasterAddress(sockDir).Pub, zeromq.Sub, zeromq.EncodeSubscription(""))
}

// FireZeroMQ sends such a bus one message: a tag and its data, in the form of that release.
func FireZeroMQ(ctx context.Context, sockDir string, message []byte) error {
	socket, err := openZeroMQBus(ctx, eventbus.MasterAddress(sockDir).Pull, zeroMQPush, zeromq.Encode("", message))
	if err == nil {
		socket.Close()
	}
	return err
}

// openZeroMQBus shakes hands with one of the bus's sockets, and sends it a first message.
func openZeroMQBus(ctx context.Context, path string, role zeromq.Role, first []byte) (*ZeroMQListener, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "unix", path)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the event bus: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	send := func(message []byte) error {
		_, err := conn.Write(message)
		return err
	}
	zmtp, err := zeromq.Open(conn, send, role, "", eventbus.MaxEventBytes)
	if err == nil {
		err = send(first)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s does not answer as a ZeroMQ socket: %w", path, err)
	}
	return &ZeroMQListener{conn: conn, zmtp: zmtp}, nil
}

// Next waits for a message. The end of ctx ends the connection.
func (e *ZeroMQListener) Next(ctx context.Context) ([]byte, error) {
	defer context.AfterFunc(ctx, e.Close)()
	frames, err := e.zmtp.Read()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	return frames[0], nil
}

// Close disconnects.
func (e *ZeroMQListener) Close() { e.conn.Close() }
