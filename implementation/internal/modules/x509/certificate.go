package x509

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/sha1"
	pki "crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

func keyID(key crypto.PublicKey) ([]byte, error) {
	der, err := pki.MarshalPKIXPublicKey(key)
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	if err == nil {
		_, err = asn1.Unmarshal(der, &info)
	}
	sum := sha1.Sum(info.Key.Bytes)
	return sum[:], err
}

// An attribute is a part of a subject's name. They are written in the order of attributes.
type attribute struct {
	names []string
	id    asn1.ObjectIdentifier
	tag   int
}

func attributes() []attribute {
	x520 := func(names string, last, tag int) attribute {
		return attribute{strings.Fields(names), asn1.ObjectIdentifier{2, 5, 4, last}, tag}
	}
	const text, printable = asn1.TagUTF8String, asn1.TagPrintableString
	return []attribute{
		x520("C", 6, printable), x520("ST", 8, text), x520("L", 7, text), x520("STREET", 9, text), x520("O", 10, text), x520("OU", 11, text), x520("CN", 3, text),
		{[]string{"MAIL", "Email", "emailAddress"}, asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}, asn1.TagIA5String},
		x520("SN", 4, text), x520("GN", 42, text), x520("SERIALNUMBER", 5, printable),
	}
}

// takeSubject builds a name from subject, or from CN and its kin, and deletes those keywords. It is nil without any.
func takeSubject(keywords *value.Map) ([]byte, error) {
	parts := value.NewMap()
	var listed []string
	switch given := keywords.At("subject").(type) {
	case *value.Map:
		keywords = given.Clone()
	case string: // RFC 4514 starts with the last part
		listed = strings.Split(strings.ReplaceAll(given, `\,`, "\x00"), ",")
		slices.Reverse(listed)
	default:
		if err := function.Convert(given, &listed); err != nil {
			return nil, err
		}
	}
	for _, a := range attributes() {
		for _, name := range a.names {
			if parts.Set(name, a); keywords.At(name) != nil && keywords.At("subject") == nil {
				listed = append(listed, name+"="+pyval.Str(keywords.At(name)))
			}
		}
	}
	var sequence pkix.RDNSequence
	for _, item := range listed {
		name, text, _ := strings.Cut(strings.ReplaceAll(item, "\x00", ","), "=")
		a, known := parts.At(strings.TrimSpace(name)).(attribute)
		if !known {
			return nil, fmt.Errorf("%q is not a part of a subject, such as CN=name", item)
		}
		sequence = append(sequence, pkix.RelativeDistinguishedNameSET{{Type: a.id, Value: asn1.RawValue{Tag: a.tag, Bytes: []byte(text)}}})
	}
	if sequence == nil {
		return nil, nil
	}
	return asn1.Marshal(sequence)
}

func nameText(raw []byte) string {
	var sequence pkix.RDNSequence
	_, _ = asn1.Unmarshal(raw, &sequence) // what does not parse has no text
	return sequence.String()
}

// takeDescription reads the subject and the extensions, and refuses any other keyword.
func takeDescription(keywords *value.Map, keys keyPair) (subject []byte, extensions []pkix.Extension, err error) {
	left := function.UserKeywords(keywords)
	subject, invalid := takeSubject(left)
	extensions, err = takeExtensions(left, keys)
	for key, given := range left.All() {
		if given != nil && key != "subject" && !slices.ContainsFunc(attributes(), func(a attribute) bool { return slices.Contains(a.names, pyval.Str(key)) }) {
			err = cmp.Or(err, function.ArgumentNotAvailable(pyval.Str(key)))
		}
	}
	return subject, extensions, cmp.Or(invalid, err)
}

func signatureAlgorithm(key crypto.PublicKey, digest string) (pki.SignatureAlgorithm, error) {
	algorithm, _ := describeKey(key)
	at := slices.Index([]string{"sha256", "sha384", "sha512"}, strings.ToLower(digest))
	if at < 0 {
		return 0, function.BadArguments("The digest must be sha256, sha384 or sha512")
	}
	return map[string][]pki.SignatureAlgorithm{
		"rsa": {pki.SHA256WithRSA, pki.SHA384WithRSA, pki.SHA512WithRSA}, "ec": {pki.ECDSAWithSHA256, pki.ECDSAWithSHA384, pki.ECDSAWithSHA512},
		"ed25519": {pki.PureEd25519, pki.PureEd25519, pki.PureEd25519},
	}[algorithm][at], nil
}

// certificateArgs describe a certificate. A signing policy overrides any of them.
type certificateArgs struct {
	Digest             string `arg:"digest" default:"sha256"`
	SigningKey         string `arg:"signing_private_key"`
	SigningPassphrase  string `arg:"signing_private_key_passphrase"`
	SigningCertificate string `arg:"signing_cert"`
	PublicKey          string `arg:"public_key"`
	PrivateKey         string `arg:"private_key"`
	Passphrase         string `arg:"private_key_passphrase"`
	Request            string `arg:"csr"`
	Serial             any    `arg:"serial_number"`
	NotBefore          string `arg:"not_before"`
	NotAfter           string `arg:"not_after"`
	Days               int    `arg:"days_valid" default:"365"`
	state.Extra               // the subject and the extensions
}

// A draft is a certificate that lacks only its signature.
type draft struct {
	certificateArgs
	template, issuer *pki.Certificate
}

func newDraft(ctx context.Context, keywords *value.Map) (*draft, error) {
	d := &draft{}
	_, err := execution.Plain("certificate", "", func(a certificateArgs) (bool, error) {
		d.certificateArgs = a
		return true, d.fill(ctx)
	}).Call(ctx, nil, function.Args{Keywords: keywords})
	return d, err
}

func (a certificateArgs) subjectKey(ctx context.Context) (crypto.PublicKey, error) {
	if given := cmp.Or(a.PublicKey, a.PrivateKey, a.Request); given != "" {
		return loadPublicKey(ctx, given, a.Passphrase)
	} else if a.SigningKey == "" {
		return nil, function.BadArguments("A certificate needs a public_key, a private_key, a csr or a signing_private_key")
	}
	return loadPublicKey(ctx, a.SigningKey, a.SigningPassphrase)
}

func (d *draft) fill(ctx context.Context) (err error) {
	t := &pki.Certificate{NotBefore: time.Now(), NotAfter: time.Now().AddDate(0, 0, d.Days)}
	if t.PublicKey, err = d.subjectKey(ctx); err != nil {
		return err
	}
	d.template, d.issuer = t, t
	if d.SigningCertificate != "" {
		if d.issuer, err = loadCertificate(d.SigningCertificate); err != nil {
			return err
		}
	}
	if t.RawSubject, t.ExtraExtensions, err = takeDescription(d.Keywords, keyPair{t.PublicKey, d.issuer.PublicKey, d.issuer.SubjectKeyId}); err != nil {
		return err
	}
	if data, _ := material(d.Request); data != nil {
		if request, err := pki.ParseCertificateRequest(derOf(data, "REQUEST").Bytes); err == nil {
			for _, asked := range request.Extensions {
				if !slices.ContainsFunc(t.ExtraExtensions, func(e pkix.Extension) bool { return e.Id.Equal(asked.Id) }) {
					t.ExtraExtensions = append(t.ExtraExtensions, asked)
				}
			}
		}
	}
	for when, given := range map[*time.Time]string{&t.NotBefore: d.NotBefore, &t.NotAfter: d.NotAfter} {
		if given != "" && err == nil {
			*when, err = time.Parse(time.DateTime, given)
		}
	}
	if number, isNumber := d.Serial.(int64); isNumber {
		t.SerialNumber = big.NewInt(number)
	} else if d.Serial != nil {
		if t.SerialNumber, isNumber = new(big.Int).SetString(strings.ReplaceAll(pyval.Str(d.Serial), ":", ""), 16); !isNumber {
			return errors.New("serial_number must be an integer, or hexadecimal text")
		}
	}
	if err == nil {
		t.SignatureAlgorithm, err = signatureAlgorithm(d.issuer.PublicKey, d.Digest)
	}
	return err
}

func (d *draft) sign(ctx context.Context) ([]byte, error) {
	if d.SigningKey == "" {
		return nil, function.BadArguments("Creating a certificate locally at least requires a signing private key.")
	}
	key, err := loadKey(ctx, d.SigningKey, d.SigningPassphrase)
	if err != nil {
		return nil, err
	} else if !sameKey(key.Public(), d.issuer.PublicKey) {
		return nil, errors.New("Signing private key does not match the certificate's public key, or signing_cert is missing")
	}
	issuer := *d.issuer
	issuer.SubjectKeyId = nil // or Go would add an extension that was not asked for
	return pki.CreateCertificate(rand.Reader, d.template, &issuer, d.template.PublicKey, key)
}

// changesFrom says why a certificate is not this one.
func (d *draft) changesFrom(current *pki.Certificate) *value.Map {
	changes := value.NewMap()
	note := func(differs bool, key string, change any) {
		if differs {
			changes.Set(key, change)
		}
	}
	t := d.template
	note(t.SerialNumber != nil && t.SerialNumber.Cmp(current.SerialNumber) != 0, "serial_number", d.Serial)
	note(!sameKey(t.PublicKey, current.PublicKey), "private_key", true)
	note(d.issuer != t && d.issuer.CheckSignature(current.SignatureAlgorithm, current.RawTBSCertificate, current.Signature) != nil, "signing_private_key", true)
	note(nameText(t.RawSubject) != nameText(current.RawSubject), "subject_name", nameText(t.RawSubject))
	note(nameText(d.issuer.RawSubject) != nameText(current.RawIssuer), "issuer_name", nameText(d.issuer.RawSubject))
	note(changes.Len() == 0 && t.SignatureAlgorithm != current.SignatureAlgorithm, "digest", d.Digest)
	note(d.NotAfter != "" && !t.NotAfter.Equal(current.NotAfter), "not_after", d.NotAfter)
	note(d.NotBefore != "" && !t.NotBefore.Equal(current.NotBefore), "not_before", d.NotBefore)
	extensions := extensionChanges(current.Extensions, t.ExtraExtensions)
	note(extensions != nil, "extensions", extensions)
	return changes
}
