package x509

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	pki "crypto/x509"
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("x509.private_key_managed", "Keep a private key.", keyManaged),
		state.New("x509.certificate_managed", "Keep a certificate as described, and renew it before it ends.", certificateManaged),
		state.New("x509.csr_managed", "Keep a request for a certificate.", requestManaged),
		state.New("x509.pem_managed", "Keep a file that holds a PEM block.", func(ctx context.Context, call *state.Call, a struct {
			fileArgs
			pemArgs
		}) (state.Result, error) {
			text, err := a.entry()
			if err != nil {
				return state.Result{}, err
			}
			return call.Apply(ctx, "file.managed", pyval.Merge(a.Keywords, value.NewMap("name", a.Name, "contents", text, "show_changes", !strings.Contains(text, "PRIVATE")), "", false))
		}),
	}
}

type fileArgs struct {
	state.Named
	state.Extra
}

// takeFileKeywords moves those of file.managed out of the keywords.
func (a fileArgs) takeFileKeywords() *value.Map {
	taken := value.NewMap("name", a.Name)
	for key := range strings.FieldsSeq("user group mode attrs makedirs dir_mode backup create follow_symlinks check_cmd tmp_dir tmp_ext selinux show_changes") {
		if setting, ok := a.Keywords.Get(key); ok {
			taken.Set(key, setting)
			a.Keywords.Delete(key)
		}
	}
	return taken
}

// conclude has file.managed write what produce gives, if there are changes, and keep the owner and mode in any case.
func (a fileArgs) conclude(ctx context.Context, call *state.Call, what string, file, changes *value.Map, produce func() ([]byte, error)) (state.Result, error) {
	result, verb := state.Done("The %s is in the correct state", what), map[bool]string{true: "recreated", false: "created"}[fsops.IsFile(a.Name)]
	if file.At("create") == false && !fsops.IsFile(a.Name) {
		changes = nil
	}
	if changes.Len() > 0 && call.Test {
		result = state.Pending("The %s would have been %s", what, verb).WithAll(changes)
	} else if changes.Len() > 0 {
		data, err := produce()
		if err != nil {
			return state.Result{}, err
		}
		result = state.Done("The %s has been %s", what, verb).WithAll(changes)
		if file.Set("contents", data); utf8.Valid(data) {
			file.Set("contents", string(data))
		}
	}
	written := state.Settle(call.Apply(ctx, "file.managed", file))
	if written.Outcome == state.Failure {
		result = state.Failed("Could not write the file: %s", written.Comment)
	}
	result.Substates = []*value.Map{call.Substate("file.managed", a.Name, written)}
	return result, nil
}

func keyManaged(ctx context.Context, call *state.Call, a struct {
	fileArgs
	keyArgs
	New       bool `arg:"new"`
	Overwrite bool `arg:"overwrite"`
}) (state.Result, error) {
	file, changes := pyval.Merge(value.NewMap("mode", "0400"), a.takeFileKeywords(), "", false), value.NewMap()
	file.Set("show_changes", false)
	for key := range function.UserKeywords(a.Keywords).All() {
		if key != "verbose" && key != "text" && key != "cipher" { // x509_v2 ignores these of the older module too
			return state.Result{}, function.ArgumentNotAvailable(pyval.Str(key))
		}
	}
	data, missing := os.ReadFile(a.Name)
	key, err := loadKey(ctx, a.Name, a.Passphrase)
	switch {
	case errors.Is(missing, fs.ErrNotExist):
		changes.Set("created", a.Name)
	case a.New || err != nil && a.Overwrite:
		key = nil
		changes.Set("replaced", a.Name)
	case err != nil:
		return state.Failed("%v. Pass overwrite: true to force regeneration", err), nil
	default:
		if algorithm, size := describeKey(key.Public()); algorithm != a.Algorithm {
			key, changes = nil, value.NewMap("algo", a.Algorithm)
		} else if size != a.size() {
			key, changes = nil, value.NewMap("keysize", a.size())
		}
		if a.differs(data) {
			changes.Set("encoding", a.Encoding)
		} else if a.Passphrase != "" && !isEncrypted(data) {
			changes.Set("passphrase", true)
		}
	}
	return a.conclude(ctx, call, "private key", file, changes, func() (_ []byte, err error) {
		if key == nil {
			if key, err = a.generate(); err != nil {
				return nil, err
			}
		}
		return a.write(ctx, key)
	})
}

func certificateManaged(ctx context.Context, call *state.Call, a struct {
	fileArgs
	Remaining int `arg:"days_remaining" default:"90"`
	signerArgs
	bundleArgs
}) (state.Result, error) {
	file, changes := a.takeFileKeywords(), value.NewMap("created", a.Name)
	data, missing := os.ReadFile(a.Name)
	current, unreadable := loadCertificate(a.Name)
	d, err := a.draft(ctx, call.Env, a.Keywords)
	reusable := false
	switch {
	case err != nil && (!call.Test || missing == nil || !errors.Is(err, fs.ErrNotExist)): // an earlier state may make the key
		return state.Result{}, err
	case missing != nil:
	case unreadable != nil:
		changes = value.NewMap("replaced", a.Name)
	default:
		if changes = d.changesFrom(current); endsWithin(current, a.Remaining) {
			changes.Set("expiration", true)
		}
		reusable = changes.Len() == 0
		wanted, err := a.bundle(current.Raw)
		if err != nil {
			return state.Result{}, err
		} else if a.differs(data) {
			changes.Set("encoding", a.Encoding)
		} else if !bytes.Equal(bytes.TrimSpace(wanted), bytes.TrimSpace(data)) {
			changes.Set("additional_certs", true)
		}
	}
	return a.conclude(ctx, call, "certificate", file, changes, func() ([]byte, error) {
		if reusable {
			return a.bundle(current.Raw)
		}
		der, err := a.issue(ctx, call.Env, d, a.Keywords)
		if err != nil {
			return nil, err
		}
		return a.bundle(der)
	})
}

func requestManaged(ctx context.Context, call *state.Call, a struct {
	fileArgs
	Key        string `arg:"private_key,required"`
	Passphrase string `arg:"private_key_passphrase"`
	Digest     string `arg:"digest" default:"sha256"`
	encodingArg
}) (state.Result, error) {
	file, changes := a.takeFileKeywords(), value.NewMap()
	data, missing := os.ReadFile(a.Name)
	key, err := loadKey(ctx, a.Key, a.Passphrase)
	if missing != nil && call.Test {
		return a.conclude(ctx, call, "certificate signing request", file, value.NewMap("created", a.Name), nil)
	} else if err != nil {
		return state.Result{}, err
	}
	wanted := &pki.CertificateRequest{}
	var invalid error
	wanted.RawSubject, wanted.ExtraExtensions, invalid = takeDescription(a.Keywords, keyPair{subject: key.Public(), issuer: key.Public()})
	if wanted.SignatureAlgorithm, err = signatureAlgorithm(key.Public(), a.Digest); cmp.Or(invalid, err) != nil {
		return state.Result{}, cmp.Or(invalid, err)
	}
	switch current, err := pki.ParseCertificateRequest(derOf(data, "REQUEST").Bytes); {
	case err != nil:
		changes.Set(map[bool]string{true: "created", false: "replaced"}[missing != nil], a.Name)
	case !sameKey(key.Public(), current.PublicKey):
		changes.Set("private_key", true)
	case nameText(current.RawSubject) != nameText(wanted.RawSubject):
		changes.Set("subject_name", nameText(wanted.RawSubject))
	case extensionChanges(current.Extensions, wanted.ExtraExtensions) != nil:
		changes.Set("extensions", extensionChanges(current.Extensions, wanted.ExtraExtensions))
	case current.SignatureAlgorithm != wanted.SignatureAlgorithm:
		changes.Set("digest", a.Digest)
	case a.differs(data):
		changes.Set("encoding", a.Encoding)
	}
	return a.conclude(ctx, call, "certificate signing request", file, changes, func() ([]byte, error) {
		der, err := pki.CreateCertificateRequest(rand.Reader, wanted, key)
		if err != nil {
			return nil, err
		}
		return a.encode("CERTIFICATE REQUEST", der)
	})
}
