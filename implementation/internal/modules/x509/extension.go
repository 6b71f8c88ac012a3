package x509

import (
	"bytes"
	"crypto"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// An extensionKind is an extension that can be given in OpenSSL's notation, as in "critical, CA:true, pathlen:0".
type extensionKind struct {
	name  string
	id    asn1.ObjectIdentifier
	build func(items []string, keys keyPair) (any, error)
}

// reported is its name in a state's changes, where Salt spells one otherwise than in arguments.
func (k extensionKind) reported() string { return strings.Replace(k.name, "crlDist", "cRLDist", 1) }

// keyPair is the keys that extensions identify. issuerID is that in the issuer's certificate, if it has one.
type keyPair struct {
	subject, issuer crypto.PublicKey
	issuerID        []byte
}

func extensionKinds() []extensionKind {
	id := func(last int) asn1.ObjectIdentifier { return asn1.ObjectIdentifier{2, 5, 29, last} }
	return []extensionKind{
		{"basicConstraints", id(19), basicConstraints},
		{"keyUsage", id(15), keyUsage},
		{"extendedKeyUsage", id(37), extendedKeyUsage},
		{"subjectKeyIdentifier", id(14), func(items []string, keys keyPair) (any, error) {
			if items[0] == "hash" {
				return keyID(keys.subject)
			}
			return hex.DecodeString(strings.ReplaceAll(items[0], ":", ""))
		}},
		{"authorityKeyIdentifier", id(35), func(items []string, keys keyPair) (_ any, err error) {
			if slices.Contains(items, "issuer:always") {
				return nil, function.ArgumentNotAvailable("issuer:always")
			} else if keys.issuerID == nil {
				keys.issuerID, err = keyID(keys.issuer)
			}
			return []asn1.RawValue{tagged(0, false, keys.issuerID)}, err
		}},
		{"subjectAltName", id(17), func(items []string, _ keyPair) (any, error) { return generalNames(items) }},
		{"issuerAltName", id(18), func(items []string, _ keyPair) (any, error) { return generalNames(items) }},
		{"crlDistributionPoints", id(31), distributionPoints},
	}
}

func tagged(tag int, compound bool, content []byte) asn1.RawValue {
	return asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: tag, IsCompound: compound, Bytes: content}
}

// extensionItems reads a text, a list or a mapping as items such as "DNS:example.test".
func extensionItems(given any) (items []string) {
	switch given := given.(type) {
	case []any:
		for _, item := range given {
			items = append(items, extensionItems(item)...)
		}
	case *value.Map:
		for key, item := range given.All() {
			if key != "critical" {
				items = append(items, pyval.Str(key)+":"+pyval.Str(item))
			} else if pyval.Truthy(item) {
				items = append(items, "critical")
			}
		}
	default:
		_ = (*function.CommaList)(&items).Bind(pyval.Str(given)) // any text binds
	}
	return items
}

// takeExtensions builds the extensions that keywords name, and deletes them there.
func takeExtensions(keywords *value.Map, keys keyPair) (extensions []pkix.Extension, err error) {
	for _, kind := range extensionKinds() {
		given := keywords.At(kind.name)
		if keywords.Delete(kind.name); given == nil {
			continue
		}
		all := extensionItems(given)
		items := slices.DeleteFunc(slices.Clone(all), func(item string) bool { return item == "critical" })
		if len(items) == 0 {
			return nil, fmt.Errorf("%s is empty", kind.name)
		}
		content, err := kind.build(items, keys)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", kind.name, err)
		}
		der, err := asn1.Marshal(content)
		if err != nil {
			return nil, err
		}
		extensions = append(extensions, pkix.Extension{Id: kind.id, Critical: len(items) < len(all), Value: der})
	}
	return extensions, nil
}

func basicConstraints(items []string, _ keyPair) (_ any, err error) {
	constraints := struct {
		IsCA       bool `asn1:"optional"`
		PathLength int  `asn1:"optional,default:-1"`
	}{PathLength: -1}
	for _, item := range items {
		switch name, setting, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(item, " ", "")), ":"); {
		case name == "ca" && (setting == "true" || setting == "false"):
			constraints.IsCA = setting == "true"
		case name == "pathlen" && err == nil:
			constraints.PathLength, err = strconv.Atoi(setting)
		default:
			return nil, fmt.Errorf("%q is neither CA:true, CA:false nor pathlen:N", item)
		}
	}
	return constraints, err
}

func keyUsage(items []string, _ keyPair) (any, error) {
	usages := strings.Fields("digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign encipherOnly decipherOnly")
	flags := asn1.BitString{Bytes: make([]byte, 2)}
	for _, item := range items {
		bit := slices.Index(usages, item)
		if bit < 0 {
			return nil, fmt.Errorf("%q is none of %s", item, strings.Join(usages, ", "))
		}
		flags.Bytes[bit/8] |= 0x80 >> (bit % 8)
		flags.BitLength = max(flags.BitLength, bit+1)
	}
	flags.Bytes = flags.Bytes[:(flags.BitLength+7)/8]
	return flags, nil
}

func extendedKeyUsage(items []string, _ keyPair) (any, error) {
	var ids []asn1.ObjectIdentifier
	for _, item := range items {
		if last, ok := map[string]int{"serverAuth": 1, "clientAuth": 2, "codeSigning": 3, "emailProtection": 4, "timeStamping": 8, "OCSPSigning": 9}[item]; ok {
			item = "1.3.6.1.5.5.7.3." + strconv.Itoa(last)
		}
		var id asn1.ObjectIdentifier
		for part := range strings.SplitSeq(item, ".") {
			number, err := strconv.Atoi(part)
			if err != nil {
				return nil, fmt.Errorf("%q is not a known usage or an object identifier", item)
			}
			id = append(id, number)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func generalNames(items []string) (names []asn1.RawValue, err error) {
	for _, item := range items {
		kind, name, _ := strings.Cut(item, ":")
		tag, known := map[string]int{"email": 1, "dns": 2, "uri": 6, "ip": 7, "ip address": 7}[strings.ToLower(kind)]
		content := []byte(strings.TrimSpace(name))
		if address, invalid := netip.ParseAddr(string(content)); tag == 7 {
			content, known = address.AsSlice(), invalid == nil
		} else if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			known = false
		}
		if !known {
			return nil, fmt.Errorf("%q is not a DNS:, IP:, URI: or email: name in ASCII", item)
		}
		names = append(names, tagged(tag, false, content))
	}
	return names, nil
}

func distributionPoints(items []string, _ keyPair) (any, error) {
	names, err := generalNames(items)
	var points [][]asn1.RawValue
	for _, name := range names {
		inner, _ := asn1.Marshal(name) // a raw value always encodes
		inner, _ = asn1.Marshal(tagged(0, true, inner))
		points = append(points, []asn1.RawValue{tagged(0, true, inner)})
	}
	return points, err
}

// extensionChanges names the extensions that were added, changed and removed, or returns nil.
func extensionChanges(has, wanted []pkix.Extension) *value.Map {
	var added, changed, removed []string
	for _, kind := range extensionKinds() {
		isKind := func(e pkix.Extension) bool { return e.Id.Equal(kind.id) }
		switch i, j := slices.IndexFunc(has, isKind), slices.IndexFunc(wanted, isKind); {
		case i < 0 && j >= 0:
			added = append(added, kind.reported())
		case i >= 0 && j < 0:
			removed = append(removed, kind.reported())
		case i >= 0 && (has[i].Critical != wanted[j].Critical || !bytes.Equal(has[i].Value, wanted[j].Value)):
			changed = append(changed, kind.reported())
		}
	}
	if added == nil && changed == nil && removed == nil {
		return nil
	}
	return value.NewMap("added", added, "changed", changed, "removed", removed)
}
