package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// sharedKey is that of every minion that is impersonated, so that one id can sign in from several hosts.
var sharedKey = sync.OnceValues(protocol.GenerateKey)

// Impersonate makes a real minion that is not running into another, for salt-call to run as. options lie over its own.
func (s *Site) Impersonate(ctx context.Context, d *Daemon, id string, options *value.Map) error {
	key, err := sharedKey()
	if err := errors.Join(err, s.prepare(ctx, d)); err != nil {
		return err
	}
	basics, err := s.minionOptions(ctx, d)
	if basics.ID = id; err != nil {
		return err
	}
	return errors.Join(d.writeConfig(ctx, basics, d.Config.Map(), options), d.Host.Write(ctx,
		agent.File{Path: filepath.Join(d.pkiFolder(), "minion.pem"), Text: string(key.PEM()), Mode: 0o600},
		agent.File{Path: filepath.Join(d.pkiFolder(), "minion.pub"), Text: key.Public().PEM()},
	))
}

// PillarOf has the default master compile the pillar of a minion with these options, which hold all of its grains.
func (s *Site) PillarOf(ctx context.Context, id string, options *value.Map, deadline time.Duration) (*value.Map, error) {
	grains, _ := options.At("grains").(*value.Map)
	request := protocol.PillarRequest{
		Grains: grains, SaltEnv: cmp.Or(options.At("saltenv"), options.At("environment")), PillarEnv: options.At("pillarenv"),
		Override: value.NewMap(), ExtraMinionData: passedOptions(options),
	}
	packed, packErr := value.Pack(value.From(request), value.Modern)
	key, keyErr := sharedKey()
	if err := errors.Join(packErr, keyErr); err != nil {
		return nil, err
	}
	order := agent.PillarOrder{
		ID: id, Master: s.requestAddress(s.Master().Host.Address), Transport: s.spec.Transport, Key: key.PEM(), Request: packed, Deadline: deadline,
	}
	order.EncryptionAlgorithm, _ = options.At("encryption_algorithm").(string)
	order.SigningAlgorithm, _ = options.At("signing_algorithm").(string)
	packed, err := s.Master().Host.FetchPillar(ctx, order)
	if err != nil {
		return nil, err
	}
	answer, err := value.Unpack(packed)
	pillar, _ := answer.(*value.Map)
	return pillar, err
}

// passedOptions are those that pass_to_ext_pillars names, each as a path with colons.
func passedOptions(options *value.Map) *value.Map {
	passed := value.NewMap()
	paths, _ := options.At("pass_to_ext_pillars").([]any)
	for _, path := range paths {
		keys, found := strings.Split(fmt.Sprint(path), ":"), any(options)
		for _, key := range keys {
			below, _ := found.(*value.Map)
			found = below.At(key)
		}
		if found == nil {
			continue
		}
		for _, key := range slices.Backward(keys) {
			found = value.NewMap(key, found)
		}
		scenario.Overlay(passed, found.(*value.Map))
	}
	return passed
}

// Particulars lists what tells this site from another of the same scenario: its master's address and ports.
func (s *Site) Particulars() []string {
	return []string{s.Master().Host.Address, strconv.Itoa(s.port(publishPort)), strconv.Itoa(s.port(requestPort))}
}
