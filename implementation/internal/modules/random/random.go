// Package random makes passwords, and draws that a seed makes repeatable.
package random

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"math/big"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyrandom"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("random.get_str", "Return a random string that is fit for a password.", password).AsLookup(),
		execution.Plain("random.hash", "Return a digest of a value.", func(a struct {
			Value     []byte `arg:"value,required"`
			Algorithm string `arg:"algorithm" default:"sha512"`
		}) (string, error) {
			return digest.Hex(a.Algorithm, a.Value)
		}).AsLookup(),
		execution.Plain("random.str_encode", "Encode a value as Base64.", encode).AsLookup(),
		execution.Plain("random.rand_int", "Return an integer from start to end.", between).AsLookup(),
		function.New("random.seed", "Return a number below range that follows from a text, or the minion's id.", seeded).AsLookup(),
		execution.Plain("random.sample", "Pick some items of a list.", sample).AsLookup(),
		execution.Plain("random.shuffle", "Return a list in a random order.", func(a struct {
			Items []any `arg:"value,required"`
			Seed  any   `arg:"seed"`
		}) ([]any, error) {
			return sample(sampleArgs{a.Items, len(a.Items), a.Seed})
		}).AsLookup(),
		function.New("random.shadow_hash", "Hash a password for /etc/shadow.", shadowHash),
	}
}

const longestPassword = 1 << 20

func password(a struct {
	Length      int    `arg:"length" default:"20"`
	Chars       string `arg:"chars"`
	Lowercase   bool   `arg:"lowercase" default:"true"`
	Uppercase   bool   `arg:"uppercase" default:"true"`
	Digits      bool   `arg:"digits" default:"true"`
	Punctuation bool   `arg:"punctuation" default:"true"`
	Whitespace  bool   `arg:"whitespace"`
	Printable   bool   `arg:"printable"`
}) (string, error) {
	alphabet := []rune(a.Chars)
	for r := rune(0); a.Chars == "" && r < unicode.MaxASCII; r++ {
		space, punctuation := unicode.IsSpace(r), unicode.IsPunct(r) || unicode.IsSymbol(r)
		if a.Lowercase && unicode.IsLower(r) || a.Uppercase && unicode.IsUpper(r) || a.Digits && unicode.IsDigit(r) ||
			a.Punctuation && punctuation || a.Whitespace && space || a.Printable && (space || unicode.IsPrint(r)) {
			alphabet = append(alphabet, r)
		}
	}
	if len(alphabet) == 0 || a.Length < 0 || a.Length > longestPassword {
		return "", function.BadArguments("There must be characters to choose from, and a length from 0 to %d", longestPassword)
	}
	picks := make([]rune, a.Length)
	for i := range picks {
		n, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return "", err
		}
		picks[i] = alphabet[n.Int64()]
	}
	return string(picks), nil
}

func encode(a struct {
	Value   []byte `arg:"value,required"`
	Encoder string `arg:"encoder" default:"base64"`
}) (string, error) {
	if a.Encoder != "base64" {
		return "", function.BadArguments("You must specify a valid encoder")
	}
	return base64.StdEncoding.EncodeToString(a.Value), nil
}

type rangeArgs struct {
	Start int `arg:"start" default:"1"`
	End   int `arg:"end" default:"10"`
	Seed  any `arg:"seed"`
}

func between(a rangeArgs) (int, error) {
	source, err := pyrandom.New(a.Seed)
	if err != nil || a.End-a.Start+1 <= 0 {
		return 0, cmp.Or(err, function.BadArguments("The range is empty"))
	}
	return a.Start + source.Below(a.End-a.Start+1), nil
}

func seeded(_ context.Context, env *execution.Env, a struct {
	Range int `arg:"range" default:"10"`
	Hash  any `arg:"hash"`
}) (int, error) {
	if a.Hash == nil {
		a.Hash = env.Grains().At("id")
	}
	return between(rangeArgs{0, a.Range - 1, a.Hash})
}

type sampleArgs struct {
	Items []any `arg:"value,required"`
	Size  int   `arg:"size,required"`
	Seed  any   `arg:"seed"`
}

func sample(a sampleArgs) ([]any, error) {
	source, err := pyrandom.Hashed(a.Seed)
	if err != nil {
		return nil, err
	}
	return source.Sample(a.Items, a.Size)
}

func shadowHash(ctx context.Context, env *execution.Env, a struct {
	Salt      string `arg:"crypt_salt"`
	Password  string `arg:"password"`
	Algorithm string `arg:"algorithm" default:"sha512"`
}) (string, error) {
	flag, known := map[string]string{"md5": "-1", "sha256": "-5", "sha512": "-6"}[a.Algorithm]
	if err := textedit.OneLine("A password", a.Password); err != nil || !known {
		return "", cmp.Or(err, function.BadArguments("The algorithm must be md5, sha256 or sha512"))
	}
	hashed, err := systool.RunCommand(ctx, subprocess.Command{
		Argv: []string{"openssl", "passwd", flag, "-salt", cmp.Or(a.Salt, rand.Text()[:16]), "-stdin"}, Stdin: []byte(cmp.Or(a.Password, rand.Text()) + "\n"),
	})
	return strings.TrimSpace(hashed), err
}
