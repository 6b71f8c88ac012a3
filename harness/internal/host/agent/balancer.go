package agent

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"time"
)

const balancerPause = 50 * time.Millisecond

// Balancer stands at Address for the same Ports of some Masters.
type Balancer struct {
	Address string
	Masters []string
	Ports   []int
}

// Balance deals each connection to the next master that takes it, until the host ends.
func (a *Agent) Balance(spec Balancer, _ *None) error {
	for _, port := range spec.Ports {
		listener, err := net.Listen("tcp", net.JoinHostPort(spec.Address, strconv.Itoa(port)))
		if err != nil {
			return err
		}
		context.AfterFunc(a.ctx, func() { listener.Close() })
		go deal(listener, spec.Masters, port)
	}
	return nil
}

// Balance starts a balancer.
func (c *Client) Balance(ctx context.Context, spec Balancer) error {
	return do(ctx, c, "Balance", spec)
}

func deal(listener net.Listener, masters []string, port int) {
	var turn atomic.Int64
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(balancerPause) // It may be out of descriptors.
			continue
		}
		go func() {
			defer client.Close()
			first := int(turn.Add(1))
			for i := range masters {
				if master, err := net.Dial("tcp", net.JoinHostPort(masters[(first+i)%len(masters)], strconv.Itoa(port))); err == nil {
					go pass(master, client)
					pass(client, master)
					return
				}
			}
		}()
	}
}

// pass hides that these are TCP connections, since splicing them would take two more descriptors.
func pass(to, from net.Conn) {
	defer to.Close()
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 8<<10)) // Either end may go.
}
