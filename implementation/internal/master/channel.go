package master

import (
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// channel seals publications. It keeps the AES key and the serial together and
// sends in serial order, because minions silently drop whatever is out of order.
type channel struct {
	publisher *transport.Publisher
	signer    *wire.PrivateKey // nil unless sign_pub_messages is on
	algorithm string
	aes       atomic.Pointer[wire.Crypticle]
	// shared takes the place of aes in a cluster.
	shared *cluster.SharedKey

	mu     sync.Mutex
	serial int64
}

func newChannel(cfg *config.Master, key *wire.PrivateKey, publisher *transport.Publisher) (*channel, error) {
	c := &channel{publisher: publisher, algorithm: cfg.PublishSigningAlgorithm}
	if cfg.SignPubMessages {
		c.signer = key
	}
	var err error
	if cfg.InCluster() {
		c.shared, err = cluster.OpenSharedKey(cfg.SharedPKIDir())
	} else {
		c.aes.Store(wire.NewCrypticle())
	}
	return c, err
}

func (c *channel) key() *wire.Crypticle {
	if c.shared != nil {
		return c.shared.Current()
	}
	return c.aes.Load()
}

// replaceKeyIf checks and replaces under one lock, so that no job is sealed with a key that is due to be replaced.
func (c *channel) replaceKeyIf(due func() bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !due() {
		return false
	}
	c.aes.Store(wire.NewCrypticle())
	c.serial = 0
	return true
}

// send publishes a job to the given minions where the transport can address
// them, and to everyone if there are none.
func (c *channel) send(job *value.Map, minions []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A minion may meet any master of a cluster, and they have no count in common.
	if c.shared == nil {
		c.serial++
		job.Set("serial", c.serial)
	}
	envelope, err := wire.SealPublication(job, c.key(), c.signer, c.algorithm)
	if err == nil {
		_, err = c.publisher.Publish(envelope, minions)
	}
	return err
}
