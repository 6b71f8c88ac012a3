package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/saltsim/saltsim/sim/x/netfault"
)

// resolverFile has a search domain, without which some programs ask for no short name. One attempt at a name with that
// domain and one without take as long as the usual two.
const resolverFile = "nameserver %s\nsearch saltsim.test\noptions attempts:1\n"

// BadResolver takes the place of the host's names until Undo is called with its ID, which gives the number of queries.
type BadResolver struct {
	ID string
	// How is hangs, fails or denies.
	How string
}

// BreakResolver leaves only localhost in /etc/hosts, and sends every other look-up to a server that is of no help.
// Those files must be the host's own.
func (a *Agent) BreakResolver(fault BadResolver, _ *None) error {
	address := netfault.SpareLoopback()
	server, err := net.ListenPacket("udp", net.JoinHostPort(address, "53"))
	if err != nil {
		return fmt.Errorf("cannot stand in for the resolver: %w", err)
	}
	var queries atomic.Int64
	go answerBadly(server, fault.How, &queries)
	before := map[string][]byte{}
	for path, text := range map[string]string{"/etc/resolv.conf": fmt.Sprintf(resolverFile, address), "/etc/hosts": "127.0.0.1 localhost\n"} {
		before[path], _ = os.ReadFile(path) // A host may have none.
		err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
	}
	a.remember(fault.ID, func() int {
		problem := server.Close()
		for path, text := range before {
			problem = errors.Join(problem, os.WriteFile(path, text, 0o644))
		}
		return done(problem) * int(queries.Load())
	})
	return err
}

func answerBadly(server net.PacketConn, how string, queries *atomic.Int64) {
	for packet := make([]byte, 4096); ; {
		size, from, err := server.ReadFrom(packet)
		if err != nil {
			return
		}
		var message dnsmessage.Message
		if queries.Add(1); how == "hangs" || message.Unpack(packet[:size]) != nil {
			continue
		}
		message.Response, message.RecursionAvailable, message.RCode = true, true, dnsmessage.RCodeServerFailure
		if how == "denies" {
			message.RCode = dnsmessage.RCodeNameError
		}
		if reply, err := message.Pack(); err == nil {
			_, _ = server.WriteTo(reply, from) // Whoever asked may have given up.
		}
	}
}

// BreakResolver keeps the host from resolving names.
func (c *Client) BreakResolver(ctx context.Context, fault BadResolver) error {
	return do(ctx, c, "BreakResolver", fault)
}
