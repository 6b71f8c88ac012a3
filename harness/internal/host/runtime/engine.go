package runtime

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"golang.org/x/sys/unix"
)

// Elsewhere says why the engine's files may not be this machine's, or is "". An engine resolves bind mounts on its own
// host, so such a one cannot lend a container Python, a shell or a folder of executables.
func (d *Docker) Elsewhere(ctx context.Context) string {
	socket, isLocal := strings.CutPrefix(d.client.DaemonHost(), "unix://")
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	described, err := d.client.Info(ctx, client.InfoOptions{})
	own, _ := os.Hostname()
	switch {
	case err != nil:
		return "it does not describe itself"
	case described.Info.OperatingSystem == "Docker Desktop":
		return "it runs in Docker Desktop's virtual machine"
	case described.Info.Name != own:
		return fmt.Sprintf("it runs on %q", described.Info.Name)
	case isLocal && !peerIsVisible(socket):
		return "it runs outside of this container"
	}
	return ""
}

// peerIsVisible reports whether the process that listens at a socket is in this PID namespace.
func peerIsVisible(socket string) bool {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return false
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	var peer *unix.Ucred
	if err != nil || raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }) != nil {
		return false
	}
	return err == nil && peer.Pid != 0
}

// createNetwork asks for one of 2,048 small subnets, since the engine's own pools hold only about 30 networks. The
// machine has no address in it, so it can clash only with another of the engine's.
func (d *Docker) createNetwork(ctx context.Context, name string, options client.NetworkCreateOptions) error {
	const tries, subnets, bits = 5, 2048, 21
	for range tries {
		n := rand.IntN(subnets) << 3
		small := options
		small.IPAM = &network.IPAM{Config: []network.IPAMConfig{{Subnet: netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(192 + n>>8), byte(n), 0}), bits)}}}
		if _, err := d.client.NetworkCreate(ctx, name, small); err == nil {
			return nil
		}
	}
	_, err := d.client.NetworkCreate(ctx, name, options)
	return err
}
