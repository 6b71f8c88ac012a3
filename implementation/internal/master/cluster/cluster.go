// Package cluster joins a master to others as Salt 3007 does. They share cluster_pki_dir and cachedir, and each sends
// its events to the others' cluster_pool_port. A job reaches their minions as the event that announces it.
//
// Each master seals its events with a key of its own, which it makes at its start and sends to the others under the RSA
// keys in cluster_pki_dir/peers.
package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// PeerField is added to the data of another master's event, and names that master.
	PeerField = "__peer_id"
	// RotationTag announces a new AES key in cluster_pki_dir.
	RotationTag = "rotate_cluster_aes_key"

	keyTag   = "cluster/peer/"
	eventTag = "cluster/event/"
)

// IsCommand reports whether an event with this tag makes a master of a cluster act. Salt takes any tag between
// salt/job and /publish for a job to run.
func IsCommand(tag string) bool {
	return tag == RotationTag || strings.HasPrefix(tag, "cluster/peer") || strings.HasPrefix(tag, "cluster/event") ||
		strings.HasPrefix(tag, "salt/job") && strings.HasSuffix(tag, "/publish")
}

// FromPeer reports whether another master fired an event.
func FromPeer(event eventbus.Packed) (found bool) {
	_ = rawpack.Fields(event.Data, func(key, _ []byte) { found = found || string(key) == PeerField }) // what is no map has no field
	return found
}

// Member is one master's part in a cluster.
type Member struct {
	id       string
	peersDir string
	key      *wire.PrivateKey
	listener net.Listener
	peers    map[string]*link

	// sending keeps the numbers in order.
	sending sync.Mutex
	seal    *wire.Crypticle
	number  int64

	receiving receiver
}

// Join files the master's public key for its peers, and binds cluster_pool_port.
func Join(cfg *config.Master, key *wire.PrivateKey) (*Member, error) {
	m := &Member{id: cfg.ID, peersDir: filepath.Join(cfg.SharedPKIDir(), "peers"), key: key, seal: wire.NewCrypticle(), peers: map[string]*link{}}
	if err := m.fileKey(filepath.Join(cfg.PKIDir, "master.pub")); err != nil {
		return nil, err
	}
	port := strconv.Itoa(cfg.ClusterPoolPort)
	for _, id := range cfg.ClusterPeers {
		m.peers[id] = &link{id: id, address: net.JoinHostPort(id, port)}
	}
	if len(m.peers) == 0 {
		slog.Warn("cluster_id is set, but cluster_peers names no other master")
	}
	address := net.JoinHostPort(cfg.Interface, port)
	var err error
	if m.listener, err = net.Listen(peer.ListenNetwork(address), address); err != nil {
		return nil, fmt.Errorf("cannot open cluster_pool_port: %w", err)
	}
	return m, nil
}

// fileKey copies the bytes of the master's own file, which Salt compares.
func (m *Member) fileKey(own string) error {
	path := filepath.Join(m.peersDir, m.id+".pub")
	filed, err := wire.LoadPublicKey(path)
	if err == nil && !filed.Equal(m.key.Public()) {
		return fmt.Errorf("Shared key does not match, remove it to continue: %s. Does another master have the id %s?", path, m.id)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, err := os.ReadFile(own)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text, 0o644)
}

func (m *Member) peerKey(id string) (*wire.PublicKey, error) {
	return wire.LoadPublicKey(filepath.Join(m.peersDir, id+".pub"))
}

// Close releases the port.
func (m *Member) Close() { m.listener.Close() }

// Serve keeps a connection to each peer, and gives their events to take, until ctx ends.
func (m *Member) Serve(ctx context.Context, take func(context.Context, eventbus.Event)) {
	var links sync.WaitGroup
	for _, l := range m.peers {
		links.Go(func() { l.maintain(ctx, m.announcement) })
	}
	m.receiving.take = func(event eventbus.Event) { take(ctx, event) }
	connections := peer.NewConnectionLimit(4)
	peer.Serve(ctx, connections.Guard(m.listener), slog.Default(), func(conn net.Conn) {
		defer connections.Release(conn)
		if err := m.receive(conn, func() { connections.Authenticate(conn) }); !peer.Gone(err) {
			slog.Warn("Closing a connection to cluster_pool_port", "peer", conn.RemoteAddr().String(), "error", err)
		}
	})
	links.Wait()
}

// announcement is the frame that gives a peer the key of this master's events.
func (m *Member) announcement(id string) ([]byte, error) {
	theirs, err := m.peerKey(id)
	if err != nil {
		return nil, fmt.Errorf("its key is not in cluster_pki_dir, which all masters must share: %w", err)
	}
	encrypted, encryptErr := theirs.Encrypt(wire.OAEPSHA224, []byte(m.seal.KeyString()))
	signature, signErr := m.key.SignX931(digestOf(m.seal))
	if err := errors.Join(encryptErr, signErr); err != nil {
		return nil, err
	}
	return eventbus.Encode(keyTag+m.id, value.NewMap("peer_id", m.id, "peers", value.NewMap(id, value.NewMap("aes", encrypted, "sig", signature))))
}

func digestOf(key *wire.Crypticle) []byte {
	sum := sha256.Sum256([]byte(key.KeyString()))
	return hex.AppendEncode(nil, sum[:])
}

// Forward sends one of this master's events to its peers. Where a peer keeps up, the kernel has the event on return,
// so that it arrives even if this process is killed. It never waits.
func (m *Member) Forward(packed eventbus.Packed) {
	event, err := packed.Unpack()
	isJob := packed.Tag == "salt/job/"+pyval.Str(event.Data.At("jid"))+"/publish"
	if err != nil || IsCommand(packed.Tag) && !isJob && packed.Tag != RotationTag {
		return
	}
	m.sending.Lock()
	defer m.sending.Unlock()
	m.number++
	sealed, err := m.seal.Seal(value.NewMap("event_payload", event.Data, "number", m.number, "tag", event.Tag), "")
	if err != nil {
		slog.Error("Cannot forward an event to the cluster", "tag", packed.Tag, "error", err)
		return
	}
	frame := eventbus.Packed{Tag: eventTag + m.id + "/" + packed.Tag, Data: append(rawpack.AppendBinHeader(nil, len(sealed)), sealed...)}.Frame()
	for _, l := range m.peers {
		l.send(frame)
	}
}
