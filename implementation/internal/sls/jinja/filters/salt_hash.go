package filters

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// uuidNamespace is the one that Salt's uuid filter hashes names into.
const uuidNamespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"

func hashFilters() Table {
	table := Table{
		"base64_encode": func(v any, _ *call) any { return base64.StdEncoding.EncodeToString(bytesOf(v)) },
		"base64_decode": decodeBase64,
		"hmac_compute":  func(v any, c *call) any { return hex.EncodeToString(signature(v, c)) },
		"hmac": func(v any, c *call) any {
			return hmac.Equal(base64.StdEncoding.AppendEncode(nil, signature(v, c)), bytesOf(c.Arg("challenge_hmac")))
		},
		"uuid":        nameToUUID,
		"random_hash": randomHash,
		"rand_str":    randomHash,
		"random_str": func(v any, _ *call) any {
			object.CheckText(object.Int(v))
			return base64.StdEncoding.EncodeToString(randomBytes(object.Int(v)))[:object.Int(v)]
		},
	}
	for _, name := range []string{"md5", "sha1", "sha256", "sha512"} {
		table[name] = func(v any, _ *call) any { return hex.EncodeToString(hashOf(name, bytesOf(v))) }
	}
	return table
}

func bytesOf(v any) []byte {
	if raw, ok := v.(object.Bytes); ok {
		return []byte(raw)
	}
	return []byte(object.Text(v))
}

func hashOf(algorithm string, data []byte) []byte {
	h := object.Must(digest.New(algorithm))
	h.Write(data)
	return h.Sum(nil)
}

func signature(v any, c *call) []byte {
	mac := hmac.New(sha256.New, bytesOf(c.Arg("shared_secret")))
	mac.Write(bytesOf(v))
	return mac.Sum(nil)
}

func decodeBase64(v any, _ *call) any {
	raw := object.Must(base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(bytesOf(v))), "")))
	if utf8.Valid(raw) {
		return string(raw)
	}
	return object.Bytes(raw)
}

func nameToUUID(v any, _ *call) any {
	id := hashOf("sha1", append([]byte(uuidNamespace), bytesOf(v)...))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80 // Version 5 of RFC 4122.
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

func randomHash(v any, c *call) any {
	highest, ok := object.AsInteger(v)
	if !ok || highest.Sign() < 0 {
		object.Raise("random_hash needs a number that is not negative")
	}
	n := object.Must(rand.Int(rand.Reader, new(big.Int).Add(highest, big.NewInt(1))))
	return hex.EncodeToString(hashOf(c.TextOr("hash_type", "md5"), []byte(n.String())))
}

func randomBytes(count int) []byte {
	data := make([]byte, count)
	object.Must(rand.Read(data))
	return data
}
