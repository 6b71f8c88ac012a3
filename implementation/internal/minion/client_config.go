package minion

import (
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// ClientConfig turns a minion's options into the settings of a protocol client, all but the master's address.
// It creates the minion's key if there is none. A syndic signs in with these.
func ClientConfig(cfg *config.Minion) (protocol.Config, error) { return clientConfig(cfg, cfg.Grains) }
