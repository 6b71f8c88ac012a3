// Package saltkey is the salt-key command.
package saltkey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

type session struct {
	*options
	inv     *command.Invocation
	printer *command.Printer
	// call runs a wheel function: here, or on the master under external authentication.
	call func(ctx context.Context, name string, args function.Args) (any, error)
}

// Run is salt-key.
func Run(ctx context.Context, inv *command.Invocation) error {
	s := session{options: declare(inv), inv: inv}
	if err := inv.Parse(); err != nil {
		return err
	}
	verb, argument, err := chosenAction(inv)
	if err != nil {
		return err
	}
	if s.keySize < 2048 {
		return command.Usagef("The minimum value for keysize is 2048")
	}
	cfg, printer, err := inv.BesideMaster()
	if err != nil {
		return err
	}
	if err := config.RefuseDisabling(cfg.Given, "wheels"); err != nil {
		return err
	}
	if err := s.configure(cfg); err != nil {
		return err
	}
	client := localclient.New(cfg)
	defer client.Close()
	s.printer, s.call = printer, wheel.New(cfg, client.Fire).Call
	if inv.Given("auth") {
		err = s.useMaster(ctx, client)
	} else if verb != "gen-keys" {
		err = command.BecomeUser(cmp.Or(s.user, cfg.User))
	}
	if err != nil {
		return err
	}

	switch verb {
	case "accept", "reject", "delete":
		return s.change(ctx, verb, argument)
	case "gen-keys":
		_, err = s.call(ctx, "key.gen_keys", function.Positional(s.keyDir, argument, s.keySize))
	case "gen-signature":
		_, err = s.call(ctx, "key.gen_signature", function.Positional(s.priv, s.pub, s.signature, s.autoCreate, s.keySize))
	default:
		err = s.show(ctx, verb, argument)
	}
	return err
}

func (s *session) useMaster(ctx context.Context, client *localclient.Client) error {
	credentials, err := s.auth.Credentials(ctx, client)
	s.call = func(ctx context.Context, name string, args function.Args) (any, error) {
		outcome, err := client.Wheel(ctx, name, args, credentials)
		if err == nil && !outcome.Success {
			err = errors.New(pyval.Str(outcome.Value))
		}
		return outcome.Value, err
	}
	return err
}

func (s *session) show(ctx context.Context, verb, argument string) error {
	result, err := s.call(ctx, "key."+verb, function.Positional(argument))
	if err != nil || s.quiet {
		return err
	}
	if listing, isMap := result.(*value.Map); isMap && verb == "list" {
		listing.Delete(string(wheel.Local))
	}
	return s.printer.Print(result, "key", 0)
}

func (s *session) change(ctx context.Context, verb, globs string) error {
	say := s.inv.Stdout
	if s.quiet {
		say = io.Discard
	}
	include := wheel.Include{
		Accepted: verb == "reject" && (s.include.Accepted || s.includeAll),
		Rejected: verb == "accept" && (s.include.Rejected || s.includeAll),
		Denied:   s.include.Denied,
	}
	states := include.States()
	if verb == "delete" {
		states = keystore.States()
	}
	matched, err := s.call(ctx, "key.name_match", function.Positional(globs))
	if err != nil {
		return err
	}
	listing, err := wheel.ParseListing(matched)
	if err != nil {
		return err
	}
	if listing = listing.Only(states...); len(listing) == 0 {
		fmt.Fprintf(say, "The key glob '%s' does not match any %s keys.\n", globs, describeStates(include))
		return nil
	}
	done := strings.TrimSuffix(verb, "e") + "ed"
	if confirmed, err := s.confirm(ctx, done, listing); !confirmed {
		return err
	}
	// The listing is sent, not the glob, so that a key which arrived during the question is left alone.
	args := function.Positional(listing.Value())
	if verb != "delete" {
		args = function.Positional(listing.Value(), include.Accepted || include.Rejected, include.Denied)
	}
	if _, err := s.call(ctx, "key."+verb+"_dict", args); err != nil {
		return err
	}
	for _, id := range listing.IDs() {
		fmt.Fprintf(say, "Key for minion %s %s.\n", s.printer.Options.Harmless(id), done)
	}
	return nil
}

func (s *session) confirm(ctx context.Context, done string, listing wheel.Listing) (bool, error) {
	if s.yes && s.quiet {
		return true, nil
	}
	fmt.Fprintf(s.inv.Stdout, "The following keys are going to be %s:\n", done)
	if err := s.printer.Print(listing.Value(), "key", 0); err != nil || s.yes {
		return err == nil, err
	}
	question, byDefault := "Proceed? [n/Y] ", true
	if done == "deleted" {
		question, byDefault = "Proceed? [N/y] ", false
	}
	answer, err := s.inv.Ask(ctx, question)
	if err != nil {
		return false, err
	}
	return answer == "" && byDefault || strings.HasPrefix(strings.ToLower(answer), "y"), nil
}

func describeStates(include wheel.Include) string {
	words := map[keystore.State]string{
		keystore.Pending: "unaccepted", keystore.Accepted: "accepted", keystore.Rejected: "rejected", keystore.Denied: "denied",
	}
	var named []string
	for _, state := range include.States() {
		named = append(named, words[state])
	}
	last := len(named) - 1
	if last == 0 {
		return named[0]
	}
	return strings.Join(named[:last], ", ") + " or " + named[last]
}
