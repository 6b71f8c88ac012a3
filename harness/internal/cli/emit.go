package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/saltsim/saltsim/harness/internal/load/deployment"
	"github.com/saltsim/saltsim/harness/internal/run/shell"
	"github.com/saltsim/saltsim/harness/internal/swarm"
)

// notPassedOn are the flags that an emitted file sets for itself, or that only say how to write it.
var notPassedOn = []string{"emit", "image", "network", "shards", "key", "profile"}

// maxEmittedShard is what one address can connect to one port, with Linux's default range of ephemeral ports.
const maxEmittedShard = 28000

func (o *swarmOptions) checkEmit() error {
	given := o.flags.Changed
	if !given("emit") {
		if given("image") || given("network") {
			return errors.New("--image and --network go with --emit")
		}
		return nil
	}
	problems := []error{oneOf("emit", o.emit, swarm.Orchestrators)}
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	host, _, _ := net.SplitHostPort(o.Master)
	refuse(o.image == "", "--emit needs --image, an image whose entry point is saltsim")
	refuse(given("network") && o.emit != "stack", "--network goes with --emit stack")
	refuse(given("metrics") || given("out"), "--emit sets --metrics and --out itself")
	refuse(host == "localhost" || net.ParseIP(host).IsLoopback(), "--master %s would be each container itself; give an address that the containers can reach", o.Master)
	refuse(o.Shard.Count > maxEmittedShard, "a shard of %d minions would run out of ports; raise --shards until none has more than %d", o.Shard.Count, maxEmittedShard)
	refuse(o.emit == "kubernetes" && !utf8.ValidString(o.profileText), "--profile: a ConfigMap holds UTF-8, and %s is in another encoding", o.profileName)
	return errors.Join(problems...)
}

func (o *swarmOptions) emitFile() (err error) {
	spec := swarm.Spec{
		Image: o.image, Shards: o.shards, Minions: o.Shard.Count, Network: o.stackNetwork,
		Args: []string{"swarm", fmt.Sprint("--shards=", o.shards)},
	}
	o.flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(notPassedOn, flag.Name) {
			spec.Args = append(spec.Args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	if info, err := os.Stat(o.profileName); o.Profile != nil && err == nil && !info.IsDir() {
		spec.ProfileText = o.profileText
		if spec.ProfileFile, err = filepath.Abs(o.profileName); err != nil {
			return broke(err)
		}
	} else if o.Profile != nil {
		spec.Args = append(spec.Args, "--profile="+o.profileName)
	}
	if spec.KeyFile, err = keyPath(o.keyFile); err == nil {
		_, err = keptKey(spec.KeyFile)
	}
	if err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	notes := newProgress()
	o.warn(notes)
	if o.emit == "kubernetes" {
		notes.say("first give the cluster the key: %s",
			shell.Line("kubectl", "create", "secret", "generic", "saltsim-swarm-key", "--from-file=swarm.pem="+spec.KeyFile))
	}
	notes.say("once they have started, accept their keys on the master with: %s", deployment.AcceptLine(o.Prefix, o.minions))
	return broke(spec.Write(os.Stdout, o.emit))
}
