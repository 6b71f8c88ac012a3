package saltkey

import (
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
)

// actions are the flags that choose what to do; at most one may be given.
var actions = []struct{ flag, shorthand, usage string }{
	{"list", "l", "list the keys in one `state`: accepted, unaccepted, rejected, denied or all"},
	{"list-all", "L", "list all keys (the default)"},
	{"accept", "a", "accept the pending keys that `globs` name, separated by commas"},
	{"accept-all", "A", "accept all pending keys"},
	{"reject", "r", "reject the pending keys that `globs` name"},
	{"reject-all", "R", "reject all pending keys"},
	{"print", "p", "print the public keys that `globs` name"},
	{"print-all", "P", "print all public keys"},
	{"delete", "d", "delete the keys that `globs` name"},
	{"delete-all", "D", "delete all keys"},
	{"finger", "f", "print the fingerprints of the keys that `globs` name"},
	{"finger-all", "F", "print all fingerprints, the master's included"},
	{"gen-keys", "", "write a new key pair under this `name`"},
	{"gen-signature", "", "sign the master's public key, for master_use_pubkey_signature"},
}

type options struct {
	auth                         *command.Auth
	include                      wheel.Include
	includeAll, yes, quiet       bool
	user, rotate, preserve       string
	keyDir, priv, pub, signature string
	keySize                      int
	autoCreate                   bool
}

func declare(inv *command.Invocation) *options {
	inv.Describe("[options]", "Manage the keys by which minions prove who they are.")
	flags, o := inv.Flags, &options{}
	for _, action := range actions {
		if strings.Contains(action.usage, "`") {
			flags.StringP(action.flag, action.shorthand, "", action.usage)
		} else {
			flags.BoolP(action.flag, action.shorthand, false, action.usage)
		}
	}
	flags.BoolVar(&o.include.Accepted, "include-accepted", false, "reject accepted keys too")
	flags.BoolVar(&o.include.Rejected, "include-rejected", false, "accept rejected keys too")
	flags.BoolVar(&o.include.Denied, "include-denied", false, "accept or reject denied keys too")
	flags.BoolVar(&o.includeAll, "include-all", false, "the same as --include-accepted and --include-rejected")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask before changing keys")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print nothing but questions and errors")
	flags.StringVarP(&o.user, "user", "u", "", "run as this `user`")
	flags.StringVar(&o.rotate, "rotate-aes-key", "", "`False` keeps the master's AES key after a key is deleted or rejected")
	flags.StringVar(&o.preserve, "preserve-minions", "", "`True` keeps the cached data of deleted minions")
	flags.StringVar(&o.keyDir, "gen-keys-dir", ".", "`directory` for --gen-keys")
	flags.IntVar(&o.keySize, "keysize", 2048, "`bits` of a new key")
	flags.StringVar(&o.priv, "priv", "", "private key `file` for --gen-signature")
	flags.StringVar(&o.pub, "pub", "", "public key `file` for --gen-signature")
	flags.StringVar(&o.signature, "signature-path", "", "`directory` for --gen-signature")
	flags.BoolVar(&o.autoCreate, "auto-create", false, "let --gen-signature create the signing key pair")
	o.auth = inv.AddAuthFlags("")
	inv.AddOutputFlags()
	return o
}

// chosenAction returns the action without any -all, and its argument.
func chosenAction(inv *command.Invocation) (verb, argument string, err error) {
	chosen := ""
	for _, action := range actions {
		if inv.Given(action.flag) {
			if chosen != "" {
				return "", "", command.Usagef("--%s and --%s cannot be combined", chosen, action.flag)
			}
			chosen = action.flag
		}
	}
	if len(inv.Args) > 0 {
		return "", "", command.Usagef("unexpected argument %q; quote globs, and separate several with commas", inv.Args[0])
	}
	verb, all := strings.CutSuffix(chosen, "-all")
	switch {
	case chosen == "" || chosen == "list-all":
		return "list", "all", nil
	case all:
		return verb, "*", nil
	}
	argument = inv.Flags.Lookup(chosen).Value.String()
	if _, err := wheel.StatesNamed(argument); verb == "list" && err != nil {
		return "", "", command.Usagef("'%s' is not a valid argument to '--list'", argument)
	}
	return verb, argument, nil
}

// configure lays the flags that override options over the configuration.
func (o *options) configure(cfg *config.Master) error {
	for _, override := range []struct {
		given  string
		option *bool
	}{{o.rotate, &cfg.RotateAESKey}, {o.preserve, &cfg.PreserveMinionCache}} {
		if override.given == "" {
			continue
		}
		var err error
		if *override.option, err = strconv.ParseBool(override.given); err != nil {
			return command.Usagef("expected True or False, not %q", override.given)
		}
	}
	return nil
}
