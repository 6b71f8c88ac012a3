package syndic

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// Config is a syndic's configuration. As in Salt it comes from two files: the
// master's says which master is below, and the minion's gives the id and keys
// with which the syndic signs in above.
type Config struct {
	Below    *config.Master
	identity *config.Minion
	options  config.Syndic
}

// LoadConfig reads the configuration files of a master and of the minion beside it, which need not exist.
func LoadConfig(masterPath, minionPath string) (*Config, error) {
	below, err := config.LoadMaster(masterPath)
	if err != nil {
		return nil, err
	}
	given, err := config.Read(minionPath, "minion.d/*.conf")
	if err != nil {
		return nil, err
	}
	c := &Config{Below: below, options: config.Syndic{Retries: 3}}
	if !below.Given.Has("syndic_master") && !given.Has("syndic_master") {
		return nil, fmt.Errorf("%s: set syndic_master to the master above this one", masterPath)
	}
	if err := errors.Join(config.Decode(below.Opts, &c.options), config.Decode(given, &c.options)); err != nil {
		return nil, err
	}
	if c.options.Failover != "random" && c.options.Failover != "ordered" {
		return nil, fmt.Errorf("syndic_failover is %q, not random or ordered", c.options.Failover)
	}
	if len(c.options.Masters) == 0 {
		return nil, errors.New("syndic_master names no master")
	}
	for _, shared := range append(config.Names[config.ReturnTiming](), "root_dir", "transport", "ssl", "zmq_filtering") {
		if setting, ok := below.Given.Get(shared); ok && !given.Has(shared) {
			given.Set(shared, setting)
		}
	}
	// The minion's own masters are usually the one below.
	for key, setting := range value.NewMap("master", c.options.Masters, "master_port", c.options.MasterPort, "master_type", "str").All() {
		given.Set(key, setting)
	}
	if c.identity, err = config.NewMinion(given); err != nil {
		return nil, fmt.Errorf("%s: %w", minionPath, err)
	}
	return c, nil
}

func (c *Config) clientFor(master string) (*protocol.Client, error) {
	client, err := minion.ClientConfig(c.identity)
	if err != nil {
		return nil, err
	}
	host, port, err := c.identity.MasterEndpoint(master)
	if err != nil {
		return nil, err
	}
	client.Master, client.Syndic, client.PublishPort = net.JoinHostPort(host, strconv.Itoa(port)), true, 0
	client.Trust.KeyFile = filepath.Join(c.identity.PKIDir, "syndic_master.pub")
	client.Trust.Fingerprint = c.options.Finger
	// The forwarder does the retrying, so that it can turn to another master. The defaults of a
	// minion's returns are too short for a syndic's batches, so those options count only where set.
	client.Timing.RequestTries = 1
	if given := c.identity.Given; given.Has("return_retry_timer") || given.Has("return_retry_timer_max") {
		client.Timing.RequestTimeout = c.identity.ReturnWait()
	}
	if c.identity.Given.Has("return_retry_tries") {
		client.Timing.RequestTries = c.identity.ReturnTries
	}
	return protocol.New(client)
}
