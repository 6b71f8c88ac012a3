// Package hashutil makes digests, signatures and Base64.
package hashutil

import (
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
)

type textArg struct {
	Text []byte `arg:"instr,required"`
}

type signedArgs struct {
	Text   []byte `arg:"string,required"`
	Secret []byte `arg:"shared_secret,required"`
}

type challengeArgs struct {
	signedArgs
	Challenge string `arg:"challenge_hmac,required"`
}

type checksumArg struct {
	Checksum string `arg:"checksum" default:"md5"`
}

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	lookups := []*execution.Func{
		execution.Plain("hashutil.digest", "Return a digest of text: md5, sha256 or sha512.", func(a struct {
			textArg
			checksumArg
		}) (string, error) {
			return a.of(a.Text)
		}),
		execution.Plain("hashutil.base64_b64encode", "Encode text as Base64.", func(a textArg) (string, error) {
			return base64.StdEncoding.EncodeToString(a.Text), nil
		}),
		execution.Plain("hashutil.base64_encodestring", "Encode text as lines of Base64.", func(a textArg) (string, error) { return inLines(a.Text), nil }),
		execution.Plain("hashutil.base64_b64decode", "Decode Base64.", decode),
		execution.Plain("hashutil.base64_decodestring", "Decode lines of Base64.", decode),
		execution.Plain("hashutil.hmac_compute", "Return the HMAC-SHA256 of text.", func(a signedArgs) (string, error) {
			sum, err := a.sign("sha256")
			return hex.EncodeToString(sum), err
		}),
		execution.Plain("hashutil.hmac_signature", "Check an HMAC-SHA256 given in Base64.", func(a challengeArgs) (bool, error) {
			sum, err := a.sign("sha256")
			return hmac.Equal(base64.StdEncoding.AppendEncode(nil, sum), []byte(a.Challenge)), err
		}),
		execution.Plain("hashutil.github_signature", "Check a signature of the form sha1=HEX.", func(a challengeArgs) (bool, error) {
			algorithm, challenge, _ := strings.Cut(a.Challenge, "=")
			sum, err := a.sign(algorithm)
			return err == nil && hmac.Equal(hex.AppendEncode(nil, sum), []byte(challenge)), err
		}),
	}
	for _, algorithm := range []string{"md5", "sha256", "sha512"} {
		lookups = append(lookups, execution.Plain("hashutil."+algorithm+"_digest", "Return the "+algorithm+" digest of text.",
			func(a textArg) (string, error) { return digest.Hex(algorithm, a.Text) }))
	}
	for _, f := range lookups {
		f.AsLookup()
	}
	return append(lookups,
		execution.Plain("hashutil.digest_file", "Return a digest of a file.", digestFile),
		execution.Plain("hashutil.base64_encodefile", "Return a file as lines of Base64.", encodeFile),
		execution.Plain("hashutil.base64_decodefile", "Decode Base64 into a file.", decodeFile))
}

func (a checksumArg) of(data []byte) (string, error) {
	if !slices.Contains([]string{"md5", "sha256", "sha512"}, a.Checksum) {
		return "", fmt.Errorf("Hash func '%s' is not supported.", a.Checksum)
	}
	return digest.Hex(a.Checksum, data)
}

func (a signedArgs) sign(algorithm string) ([]byte, error) {
	if _, err := digest.New(algorithm); err != nil {
		return nil, err
	}
	mac := hmac.New(func() hash.Hash {
		h, _ := digest.New(algorithm)
		return h
	}, a.Secret)
	mac.Write(a.Text)
	return mac.Sum(nil), nil
}

func inLines(data []byte) string {
	var text strings.Builder
	for chunk := range slices.Chunk(data, 57) {
		text.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
	}
	return text.String()
}

func (a textArg) decoded() ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(a.Text)), ""))
}

func decode(a textArg) (any, error) {
	raw, err := a.decoded()
	if utf8.Valid(raw) {
		return string(raw), err
	}
	return raw, err
}

func digestFile(a struct {
	Path string `arg:"infile,required"`
	checksumArg
}) (string, error) {
	if _, err := a.of(nil); err != nil {
		return "", err
	}
	return fileclient.HashFile(a.Path, a.Checksum)
}

func encodeFile(a struct {
	Path string `arg:"fname,required"`
}) (string, error) {
	text, err := fsops.Read(a.Path)
	return inLines([]byte(text)), err
}

func decodeFile(a struct {
	textArg
	Path string `arg:"outfile,required"`
}) (bool, error) {
	raw, err := a.decoded()
	if err != nil {
		return false, err
	}
	return true, fsops.WriteText(a.Path, string(raw))
}
