package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/load/deployment"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// passwordVariable keeps the password out of the command line, which reports repeat.
const passwordVariable = "SALTSIM_API_PASSWORD"

// A dash would let one run's glob match another's minions.
var validRunID = regexp.MustCompile(`^[A-Za-z0-9]{1,32}$`)

// deploymentOptions are the flags for a master that saltsim did not start.
type deploymentOptions struct {
	master, configDir      string
	api                    saltapi.Account
	passwordFile, caFile   string
	pid                    int
	runID, keyFile         string
	acceptKeys, deleteKeys bool
	keyWait                time.Duration
	answerAll, writeMine   bool
	filtering              bool
	// only holds the flags that make no sense without --master.
	only *pflag.FlagSet
}

func (o *deploymentOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.master, "master", "", "load the running master whose ret_port is at `HOST:PORT`; there is no default")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVarP(&o.configDir, "config-dir", "c", "", "publish jobs as the salt command does, with the master's configuration in `DIR`")
	flags.StringVar(&o.api.URL, "api", "", "publish jobs through the salt-api at `URL`")
	flags.StringVar(&o.api.User, "api-user", "", "the `NAME` to log in to salt-api with")
	flags.StringVar(&o.api.Backend, "api-eauth", "pam", "the external_auth `BACKEND` of that user")
	flags.StringVar(&o.passwordFile, "api-password-file", "", "`FILE` with the password (default: $"+passwordVariable+")")
	flags.StringVar(&o.caFile, "api-ca", "", "trust the certificates in `FILE` for salt-api")
	flags.BoolVar(&o.api.Insecure, "api-insecure", false, "do not check the certificate of salt-api")
	flags.IntVar(&o.pid, "pid", 0, "sample the master's main process `PID`, and those below it")
	flags.StringVar(&o.runID, "run-id", "", "name the minions saltsim-`ID`-N and keep their key, so that it stays accepted (default: new each run)")
	flags.StringVar(&o.keyFile, "key", "", "`FILE` with the key that the minions share, made if missing")
	flags.BoolVar(&o.acceptKeys, "accept-keys", false, "accept this run's pending keys")
	flags.BoolVar(&o.deleteKeys, "delete-keys", false, "delete this run's keys afterwards, which makes the real fleet sign in again")
	flags.DurationVar(&o.keyWait, "key-wait", 5*time.Minute, "how long, `D`, to wait for pending keys to be accepted")
	flags.BoolVar(&o.answerAll, "answer-all-jobs", false, "answer other people's jobs too, with invented results")
	flags.BoolVar(&o.writeMine, "write-mine", false, "write mine data, which real minions may read")
	flags.BoolVar(&o.filtering, "zmq-filtering", false, "match a master that has zmq_filtering on")
	flags.VisitAll(func(flag *pflag.Flag) { flag.Usage = "with --master: " + flag.Usage })
	o.only = flags
	cmd.Flags().AddFlagSet(flags)
}

func (o *deploymentOptions) validate(cmd *cobra.Command) error {
	var problems []error
	refuse := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	given := cmd.Flags().Changed
	o.only.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !given("master") {
			refuse("--%s goes with --master", flag.Name)
		} else if flag.Changed && strings.HasPrefix(flag.Name, "api-") && !given("api") {
			refuse("--%s goes with --api", flag.Name)
		}
	})
	if !given("master") {
		return errors.Join(problems...)
	}
	host, port, err := net.SplitHostPort(o.master)
	if number, _ := strconv.ParseUint(port, 10, 16); err != nil || host == "" || number == 0 || number > 65535 {
		refuse("--master takes HOST:PORT, such as 127.0.0.1:4506, not %q", o.master)
	}
	for _, flag := range []string{"target", "minion-target", "defect", "states", "pillar", "site", "grains"} {
		if given(flag) {
			refuse("--%s is for a master that saltsim starts, and cannot go with --master", flag)
		}
	}
	if runtime, _ := cmd.Flags().GetString("runtime"); runtime == "docker" {
		refuse("--master needs the process runtime, since saltsim's containers reach nothing outside")
	}
	if given("run-id") && !validRunID.MatchString(o.runID) {
		refuse("--run-id takes up to 32 letters and digits, not %q", o.runID)
	}
	if (o.acceptKeys || o.deleteKeys) && o.configDir == "" && o.api.URL == "" {
		refuse("--accept-keys and --delete-keys need --config-dir or --api")
	}
	if given("pid") && !probe.Exists(o.pid) {
		refuse("--pid: there is no process %d on this machine", o.pid)
	}
	if given("api") {
		problems = append(problems, o.readAPI())
	}
	return errors.Join(problems...)
}

func (o *deploymentOptions) readAPI() (err error) {
	address, err := url.Parse(o.api.URL)
	switch {
	case strings.ContainsAny(o.api.URL, "@?#"):
		return errors.New("--api takes no user, password or query, since reports repeat the command; see --api-user")
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "":
		return fmt.Errorf("--api takes a URL such as https://127.0.0.1:8000, not %q", o.api.URL)
	}
	if o.api.Password = os.Getenv(passwordVariable); o.passwordFile != "" {
		text, err := os.ReadFile(o.passwordFile)
		if err != nil {
			return fmt.Errorf("--api-password-file: %w", err)
		}
		o.api.Password = strings.TrimRight(string(text), "\r\n")
	}
	if o.api.User == "" || o.api.Password == "" {
		return fmt.Errorf("--api needs --api-user, and a password in $%s or --api-password-file", passwordVariable)
	}
	if o.caFile != "" {
		if o.api.Authorities, err = os.ReadFile(o.caFile); err != nil {
			return fmt.Errorf("--api-ca: %w", err)
		}
	}
	return nil
}

// key is thrown away with a run that has no id, so that keys left accepted are of no use to anyone.
func (o *deploymentOptions) key() (*protocol.Key, error) {
	if o.runID == "" && o.keyFile == "" {
		return protocol.GenerateKey()
	}
	return keptKey(o.keyFile)
}

func (o *loadOptions) loadDeployment(ctx context.Context, variants []run.Trial, wanted *scenario.Scenario) (err error) {
	t := variants[0]
	if err := catalog.FitsDeployment(wanted); err != nil {
		return err
	}
	d := &deployment.Deployment{
		Address: o.master, Transport: t.Transport(), Filtering: o.filtering, Access: publisher.Access{API: o.api}, PID: o.pid,
		Prefix: deployment.Prefix(o.runID), Minions: wanted.VirtualMinions(), AnswerAll: o.answerAll, WriteMine: o.writeMine,
	}
	if d.Options, err = fleetOptions(wanted); err != nil {
		return err
	}
	if o.configDir != "" {
		if d.ConfigDir, err = filepath.Abs(o.configDir); err != nil {
			return err
		}
	}
	if err := d.Check(ctx, plan.JobClients(wanted)); ctx.Err() != nil {
		return exitError{exitInconclusive, errInterrupted}
	} else if err != nil {
		return err
	}
	if d.Key, err = o.key(); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	o.Attached = true
	view := &loadView{progress: newProgress()}
	r, err := o.NewRunner(ctx, view.display(), t)
	if err != nil {
		return err
	}
	for _, warning := range d.Warnings() {
		view.say("warning: %s", warning)
	}
	keys := deployment.Keys{Deployment: d, Accept: o.acceptKeys, Delete: o.deleteKeys, Wait: o.keyWait, Say: view.say, Progress: view.update}
	defer keys.Remove(ctx)
	switch err := keys.Admit(ctx); {
	case ctx.Err() != nil:
		return finish(r, result.Inconclusive, exitError{exitInconclusive, errInterrupted})
	case errors.Is(err, deployment.ErrStillPending):
		return finish(r, result.Inconclusive, exitError{exitInconclusive, err})
	case err != nil:
		return finish(r, result.Inconclusive, err)
	}
	return o.playPlan(ctx, r, view, variants, d)
}

// fleetOptions are those of a plan's one fleet.
func fleetOptions(wanted *scenario.Scenario) (*profile.Options, error) {
	node, own := wanted.NodesWith(scenario.Fleet)[0], profile.Default()
	if len(node.ProfileText) > 0 {
		var err error
		if own, err = profile.Parse("profile", node.ProfileText); err != nil {
			return nil, err
		}
	}
	return profile.OptionsOf(own.Minion, node.Config.Map())
}

var errInterrupted = errors.New("the run was interrupted")
