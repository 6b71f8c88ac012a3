package cli

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/swarm"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/profile"
)

type swarmOptions struct {
	fleet.Config
	flags                     *pflag.FlagSet
	minions, index, shards    int
	shard, keyFile            string
	profileName, profileText  string
	answerAll, mine           bool
	duration                  time.Duration
	metrics, out              string
	emit, image, stackNetwork string
}

func swarmCommand() *cobra.Command {
	var o swarmOptions
	cmd := &cobra.Command{
		Use:   "swarm --master HOST:PORT --minions N",
		Short: "Connect virtual minions to a running master, until Ctrl-C",
		Long: "Connect virtual minions to a running master, until Ctrl-C. They run no command and change no file. They fetch\n" +
			"the pillar assigned to them, fire start events, and answer the jobs that are aimed at their prefix, such as\n" +
			"salt 'sim-*' test.ping. With --emit, write the file with which an orchestrator runs them on many machines.",
		Example: "  saltsim swarm --master 127.0.0.1:4506 --minions 1000\n" +
			"  saltsim swarm --master 127.0.0.1:4506 --minions 20000 --shard 2/4 --out records\n" +
			"  saltsim swarm --master salt.example.test:4506 --minions 50000 --emit stack --image saltsim:local > stack.yaml",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.validate(); err != nil {
				return err
			} else if o.emit != "" {
				return o.emitFile()
			}
			return o.swarm(cmd.Context())
		},
	}
	flags := cmd.Flags()
	o.flags = flags
	flags.StringVar(&o.Master, "master", "", "`HOST:PORT` of the master's ret_port; there is no default")
	flags.IntVar(&o.minions, "minions", 0, "size `N` of the whole fleet")
	flags.StringVar(&o.shard, "shard", "1/1", "run only part `I/N` of the fleet, counted from 1")
	flags.IntVar(&o.shards, "shards", 0, "split the fleet into `N` shards, of which an orchestrator picks this one (with --emit: one per 5,000 minions)")
	flags.StringVar(&o.Transport, "transport", "zeromq", "the master's transport: `zeromq|tcp|ws`")
	flags.StringVar(&o.Prefix, "prefix", "sim-", "`TEXT` before the number in each minion's id, with which no real minion's id may start")
	flags.BoolVar(&o.Filtering, "zmq-filtering", false, "match a master that has zmq_filtering on")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed `N` of the grains, durations and failures")
	flags.StringVar(&o.profileName, "profile", "default", "`FILE` or built-in name of the fleet's profile: "+strings.Join(profile.Names(), ", "))
	flags.StringVar(&o.keyFile, "key", "", "`FILE` with the key that the minions share, made if missing (default: in the user's cache folder)")
	flags.BoolVar(&o.OwnKeys, "own-keys", false, "derive a key for each minion from that one; such keys are weak, and for tests only")
	flags.BoolVar(&o.answerAll, "answer-all", false, "also answer jobs that are not aimed at the prefix, such as those for '*'")
	flags.BoolVar(&o.mine, "mine", false, "write mine data, which real minions may read")
	flags.DurationVar(&o.duration, "duration", 0, "stop after `D`, such as 10m (default: at Ctrl-C)")
	flags.StringVar(&o.metrics, "metrics", "", "serve Prometheus metrics at /metrics on `HOST:PORT`")
	flags.StringVar(&o.out, "out", "", "keep this shard's record in `DIR`, or with - print it at the end")
	flags.StringVar(&o.emit, "emit", "", "start nothing, and print a Docker stack or an Indexed Job: `stack|kubernetes`")
	flags.StringVar(&o.image, "image", "", "with --emit: the `IMAGE` whose entry point is saltsim")
	flags.StringVar(&o.stackNetwork, "network", "", "with --emit stack: the `NAME` of an existing network to join")
	return cmd
}

func (o *swarmOptions) validate() error {
	problems := []error{oneOf("transport", o.Transport, scenario.Transports), o.checkPrefix(), o.split(), o.readProfile(), o.checkEmit()}
	host, port, err := net.SplitHostPort(o.Master)
	if number, _ := strconv.Atoi(port); err != nil || host == "" || number < 1 || number > 65535 {
		problems = append(problems, fmt.Errorf("--master takes HOST:PORT, such as 127.0.0.1:4506, not %q", o.Master))
	}
	if o.duration < 0 {
		problems = append(problems, fmt.Errorf("--duration must not be negative, as %s is", o.duration))
	}
	o.OwnJobsOnly, o.NoMine = !o.answerAll, !o.mine
	return errors.Join(problems...)
}

const longestPrefix = 200

// plainPrefix leaves out what means something in a target, a path or the salt-key lines that are printed.
var plainPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN\pM_.-]*$`) })

func (o *swarmOptions) checkPrefix() error {
	if !plainPrefix().MatchString(o.Prefix) || utf8.RuneCountInString(o.Prefix) > longestPrefix {
		return fmt.Errorf("--prefix takes up to 200 letters, digits, dots, dashes and underscores, such as sim-, not %q", o.Prefix)
	}
	return nil
}

// minionsPerShard keeps a shard within 10,000 ports and 20,000 open files.
const minionsPerShard = 5000

// split settles this shard's place. For --emit that of the last one, which is as large as any.
func (o *swarmOptions) split() (err error) {
	switch given := o.flags.Changed; {
	case o.minions < 1 || o.minions > scenario.MaxMinions:
		return fmt.Errorf("--minions must be between 1 and %d, not %d", scenario.MaxMinions, o.minions)
	case given("shard") && (given("shards") || o.emit != ""):
		return errors.New("--shard names one shard, so it goes with neither --shards nor --emit")
	case given("shards") && (o.shards < 1 || o.shards > o.minions):
		return fmt.Errorf("--shards must be between 1 and --minions, not %d", o.shards)
	case o.emit != "":
		if !given("shards") {
			o.shards = (o.minions + minionsPerShard - 1) / minionsPerShard
		}
		o.Shard = fleet.ShardOf(o.minions, o.shards, o.shards)
		return nil
	case given("shards"):
		if o.index, err = swarm.IndexFrom(o.shards); err != nil {
			return err
		}
	default:
		before, after, _ := strings.Cut(o.shard, "/")
		o.index, _ = strconv.Atoi(before)
		o.shards, _ = strconv.Atoi(after)
		if o.index < 1 || o.index > o.shards || o.shards > o.minions {
			return fmt.Errorf("--shard takes I/N with I from 1 to N and N up to --minions, not %q", o.shard)
		}
	}
	o.Shard = fleet.ShardOf(o.minions, o.index, o.shards)
	return run.CheckOpenFiles(o.Shard.Count)
}

func (o *swarmOptions) readProfile() error {
	if !o.flags.Changed("profile") {
		return nil
	}
	text, err := profile.Read(o.profileName, "")
	if err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	o.profileText = string(text)
	o.Profile, err = profile.Parse(o.profileName, text)
	return err
}
