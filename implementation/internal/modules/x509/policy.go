package x509

import (
	"cmp"
	"context"
	pki "crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// signerArgs say who signs a certificate: this minion, or another through peer publishing.
type signerArgs struct {
	Server string `arg:"ca_server"`
	Policy string `arg:"signing_policy"`
}

func localPolicy(ctx context.Context, env *execution.Env, name string) (*value.Map, error) {
	for _, getter := range []string{"pillar.get", "config.get"} {
		policies, err := env.Call(ctx, getter, function.Positional("x509_signing_policies", nil))
		if all, _ := policies.(*value.Map); err != nil || all.Has(name) {
			policy := value.NewMap()
			for _, part := range append(pyval.AsList(all.At(name)), all.At(name)) { // the older module has a list of mappings
				settings, _ := part.(*value.Map)
				pyval.MergeInto(policy, settings.Clone(), "overwrite", false)
			}
			return policy, err
		}
	}
	return nil, fmt.Errorf("The signing policy '%s' does not exist", name)
}

func (a signerArgs) askServer(ctx context.Context, env *execution.Env, keywords *value.Map, policyOnly bool) (any, error) {
	answers, err := env.Call(ctx, "publish.publish", function.Positional(a.Server, "x509.sign_remote_certificate", []any{a.Policy, keywords, policyOnly}))
	byMinion, _ := answers.(*value.Map)
	for _, answer := range byMinion.All() {
		reply, _ := answer.(*value.Map)
		if !reply.Has("data") || pyval.Truthy(reply.At("errors")) {
			return nil, fmt.Errorf("ca_server reported errors: %s", statecall.CommentText(cmp.Or[any](pyval.TextOrNone(statecall.CommentText(reply.At("errors"))), pyval.Str(answer))))
		}
		return reply.At("data"), nil
	}
	return nil, cmp.Or(err, errors.New("ca_server did not respond. Salt master must permit peers to call the sign_remote_certificate function."))
}

// draft lays the signing policy, if there is one, over the keywords.
func (a signerArgs) draft(ctx context.Context, env *execution.Env, keywords *value.Map) (d *draft, err error) {
	var policy *value.Map
	if a.Server != "" {
		var answer any
		answer, err = a.askServer(ctx, env, value.NewMap(), true)
		policy, _ = answer.(*value.Map)
	} else if a.Policy != "" {
		policy, err = localPolicy(ctx, env, a.Policy)
	}
	if err != nil {
		return nil, err
	}
	return newDraft(ctx, underPolicy(keywords, policy))
}

func underPolicy(keywords, policy *value.Map) *value.Map {
	merged := pyval.Merge(keywords, policy, "overwrite", false)
	if !policy.Has("subject") && slices.ContainsFunc(attributes(), func(a attribute) bool { return policy.Has(a.names[0]) }) {
		merged.Delete("subject") // or it would get round the policy's CN
	}
	merged.Delete("minions")
	merged.Delete("copypath")
	if certificate, ok := merged.At("signing_cert").([]byte); ok {
		merged.Set("signing_cert", base64.StdEncoding.EncodeToString(certificate))
	}
	return merged
}

// issue returns the certificate's DER. Only its public key leaves this minion.
func (a signerArgs) issue(ctx context.Context, env *execution.Env, d *draft, keywords *value.Map) ([]byte, error) {
	if a.Server == "" {
		return d.sign(ctx)
	}
	public, err := pki.MarshalPKIXPublicKey(d.template.PublicKey)
	if err != nil {
		return nil, err
	}
	request := function.UserKeywords(keywords)
	for _, secret := range []string{"private_key", "private_key_passphrase", "signing_private_key", "signing_private_key_passphrase"} {
		request.Delete(secret)
	}
	if request.Set("public_key", string(toPEM("PUBLIC KEY", public))); d.Request != "" {
		data, _ := material(d.Request)
		request.Set("csr", base64.StdEncoding.EncodeToString(derOf(data, "REQUEST").Bytes))
	}
	answer, err := a.askServer(ctx, env, request, false)
	var der []byte
	if err == nil {
		err = function.Convert(answer, &der)
	}
	return der, err
}

type remoteArgs struct {
	Policy     string     `arg:"signing_policy,required"`
	Request    *value.Map `arg:"kwargs,required"`
	PolicyOnly bool       `arg:"get_signing_policy_only"`
	Published  *value.Map `arg:"**more_kwargs"`
}

func signRemote(ctx context.Context, env *execution.Env, a remoteArgs) (*value.Map, error) {
	data, err := a.serve(ctx, env)
	if err != nil {
		return value.NewMap("data", nil, "errors", []any{err.Error()}), nil
	}
	return value.NewMap("data", data, "errors", []any{}), nil
}

func (a remoteArgs) serve(ctx context.Context, env *execution.Env) (any, error) {
	policy, err := localPolicy(ctx, env, a.Policy)
	if err != nil {
		return nil, err
	}
	if pattern := policy.At("minions"); pattern != nil {
		asker, known := a.Published.At("__pub_id").(string)
		if strings.Contains(pyval.Str(pattern), "@") {
			return nil, errors.New("a policy's minions can only be a glob in saltgo")
		} else if !known || !pyval.Fnmatch(asker, pyval.Str(pattern)) {
			return nil, errors.New("minion not permitted to use specified signing policy")
		}
	}
	if !policy.Has("signing_private_key") || !policy.Has("signing_cert") {
		return nil, errors.New("the signing policy needs signing_private_key and signing_cert")
	}
	if a.PolicyOnly {
		issuer, err := loadCertificate(pyval.Str(policy.At("signing_cert")))
		if err != nil {
			return nil, err
		}
		policy.Delete("signing_private_key")
		policy.Delete("signing_private_key_passphrase")
		policy.Set("signing_cert", string(toPEM("CERTIFICATE", issuer.Raw)))
		return policy, nil
	}
	// What another minion sends is data, and never the name of a file here.
	request := a.Request.Clone()
	request.Delete("private_key")
	for _, key := range []string{"public_key", "csr"} {
		if raw, isBytes := request.At(key).([]byte); isBytes {
			request.Set(key, base64.StdEncoding.EncodeToString(raw))
		}
		if text, _ := request.At(key).(string); text != "" && !strings.Contains(text, "-----BEGIN") && !strings.HasPrefix(text, "M") || strings.Contains(text, "..") {
			return nil, fmt.Errorf("%s must be PEM or Base64", key)
		}
	}
	if !pyval.Truthy(request.At("public_key")) && !pyval.Truthy(request.At("csr")) {
		return nil, errors.New("the request has no public key")
	}
	d, err := newDraft(ctx, underPolicy(request, policy))
	if err != nil {
		return nil, err
	}
	return d.sign(ctx)
}
