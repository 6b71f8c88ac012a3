package cli

import (
	"context"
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
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

type swarmOptions struct {
	fleet.Config
	minions        int
	shard, keyFile string
}

func swarmCommand() *cobra.Command {
	var o swarmOptions
	cmd := &cobra.Command{
		Use:   "swarm --master HOST:PORT --minions N",
		Short: "Connect virtual minions to a running master, until Ctrl-C",
		Long: "Connect virtual minions to a running master, until Ctrl-C. They run no command and change no file, but they\n" +
			"answer jobs that target them, fetch the pillar assigned to them and fire start events.",
		Example: "  saltsim swarm --master 127.0.0.1:4506 --minions 1000\n" +
			"  saltsim swarm --master 127.0.0.1:4506 --minions 20000 --shard 2/4",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.swarm(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Master, "master", "", "`HOST:PORT` of the master's ret_port; there is no default")
	flags.IntVar(&o.minions, "minions", 0, "size `N` of the whole fleet")
	flags.StringVar(&o.shard, "shard", "1/1", "run only part `I/N` of the fleet, counted from 1")
	flags.StringVar(&o.Transport, "transport", "zeromq", "the master's transport: `zeromq|tcp`")
	flags.StringVar(&o.Prefix, "prefix", "sim-", "`TEXT` before the number in each minion's id")
	flags.BoolVar(&o.Filtering, "zmq-filtering", false, "match a master that has zmq_filtering on")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed `N` of the grains")
	flags.StringVar(&o.keyFile, "key", "", "`FILE` with the key that the minions share, made if missing (default: in the user's cache folder)")
	return cmd
}

func (o *swarmOptions) validate() error {
	var problems []error
	if host, port, err := net.SplitHostPort(o.Master); err != nil || host == "" || port == "" {
		problems = append(problems, fmt.Errorf("--master takes HOST:PORT, such as 127.0.0.1:4506, not %q", o.Master))
	}
	before, after, _ := strings.Cut(o.shard, "/")
	index, _ := strconv.Atoi(before)
	parts, _ := strconv.Atoi(after)
	switch {
	case o.minions < 1 || o.minions > scenario.MaxMinions:
		problems = append(problems, fmt.Errorf("--minions must be between 1 and %d, not %d", scenario.MaxMinions, o.minions))
	case index < 1 || index > parts || parts > o.minions:
		problems = append(problems, fmt.Errorf("--shard takes I/N with I from 1 to N and N up to --minions, not %q", o.shard))
	default:
		o.Shard = fleet.ShardOf(o.minions, index, parts)
		problems = append(problems, checkOpenFiles(o.Shard.Count))
	}
	return errors.Join(append(problems, oneOf("transport", o.Transport, scenario.Transports))...)
}

func (o *swarmOptions) swarm(ctx context.Context) (err error) {
	if err := o.validate(); err != nil {
		return err
	}
	if o.Key, err = keptKey(o.keyFile); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	progress := newProgress()
	var ready atomic.Int64
	o.Ready = func(string) {
		if n := int(ready.Add(1)); n < o.Shard.Count {
			progress.update("signing in", n, o.Shard.Count)
			return
		}
		progress.clear()
		fmt.Printf("%d virtual minions are signed in, %s to %s\n", o.Shard.Count,
			fleet.ID(o.Prefix, o.Shard.First), fleet.ID(o.Prefix, o.Shard.First+o.Shard.Count-1))
	}
	var pending, failing sync.Once
	o.Waiting = func(id string, why error) {
		if errors.Is(why, protocol.ErrPending) {
			pending.Do(func() {
				progress.say("the keys are pending; accept them on the master with: salt-key -a '%s*'", o.Prefix)
			})
		} else {
			failing.Do(func() { progress.say("%s cannot join and will keep trying: %v", id, why) })
		}
	}
	// A master that goes away would otherwise be reported once by every minion.
	o.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	minions, err := fleet.New(o.Config)
	if err != nil {
		return err
	}
	if err := minions.Run(ctx); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

// keptKey reuses one key, since a master denies an accepted id that comes back with another.
func keptKey(path string) (*protocol.Key, error) {
	if path == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(cache, "saltsim", "swarm.pem")
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createKey(path); err != nil {
			return nil, err
		}
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return protocol.ParseKey(pem)
}

// createKey links the finished file into place, so that shards which start together end up with the same key.
func createKey(path string) error {
	key, err := protocol.GenerateKey()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(draft, key.PEM(), 0o600); err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
