package runners

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

type presenceArgs struct {
	Subset function.CommaList `arg:"subset"`
	ShowIP bool               `arg:"show_ip"`
}

// locator returns a function that gives a connected minion's address. A saltgo master knows who is connected.
// For Salt's, it guesses as Salt does: by the minion's cached grains and the peers of the publish port.
func (e *env) locator(ctx context.Context) (func(id string) (address any, connected bool), error) {
	known, err := e.client.Connected(ctx)
	if known != nil || err != nil {
		return func(id string) (any, bool) { return known.Get(id) }, err
	}
	peers, err := peersOf(e.config.PublishPort)
	cache := minioncache.Open(e.config.CacheDir)
	return func(id string) (any, bool) {
		data, _ := cache.Data(id)
		return connectedAddress(data.Grains, peers)
	}, err
}

func (e *env) presence(ctx context.Context, subset []string) (present *value.Map, absent []string, err error) {
	locate, err := e.locator(ctx)
	if err != nil {
		return nil, nil, err
	}
	ids, err := keystore.Open(e.config.SharedPKIDir()).List(keystore.Accepted)
	present = value.NewMap()
	for _, id := range slices.Sorted(slices.Values(ids)) {
		if len(subset) > 0 && !slices.Contains(subset, id) {
			continue
		}
		if address, connected := locate(id); connected {
			present.Set(id, address)
		} else {
			absent = append(absent, id)
		}
	}
	return present, absent, err
}

// connectedAddress takes a loopback connection to be from this host's addresses, since every minion has 127.0.0.1.
func connectedAddress(grains *value.Map, peers map[netip.Addr]bool) (string, bool) {
	var own struct {
		V4 []string `salt:"ipv4"`
		V6 []string `salt:"ipv6"`
	}
	_ = value.Decode(grains, &own) // grains of another shape name no address
	loopback, routable := "", false
	for _, text := range slices.Concat(own.V4, own.V6) {
		address, err := netip.ParseAddr(text)
		switch {
		case err != nil:
		case !address.IsLoopback() && peers[address]:
			return text, true
		case !address.IsLoopback():
			routable = routable || !address.IsLinkLocalUnicast()
		case peers[address]:
			loopback = text
		}
	}
	return loopback, loopback != "" && !routable
}

// peersOf returns the addresses that have a TCP connection to a local port.
func peersOf(port int) (map[netip.Addr]bool, error) {
	const established = "01"
	peers := map[netip.Addr]bool{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, err := os.ReadFile(table)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == established && int(socketAddress(fields[1]).Port()) == port {
				peers[socketAddress(fields[2]).Addr()] = true
			}
		}
	}
	if peers[netip.IPv6Loopback()] || peers[netip.AddrFrom4([4]byte{127, 0, 0, 1})] {
		own, _ := net.InterfaceAddrs() // without them only minions with nothing but loopback are found
		for _, address := range own {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				peers[prefix.Addr()] = true
			}
		}
	}
	return peers, nil
}

// socketAddress reads the kernel's form: the address as 32-bit words of the machine, a colon and the port, in hexadecimal.
func socketAddress(text string) netip.AddrPort {
	words, portText, _ := strings.Cut(text, ":")
	var raw []byte
	for digits := range slices.Chunk([]byte(words), 8) {
		word, _ := strconv.ParseUint(string(digits), 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

func presentMinions(ctx context.Context, e *env, a presenceArgs) (any, error) {
	present, _, err := e.presence(ctx, a.Subset)
	if a.ShowIP {
		return present, err
	}
	return present.Keys(), err
}

func absentMinions(ctx context.Context, e *env, a presenceArgs) ([]string, error) {
	_, absent, err := e.presence(ctx, a.Subset)
	return absent, err
}
