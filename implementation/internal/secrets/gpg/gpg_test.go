package gpg_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/secrets/gpg"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

func TestGPG(t *testing.T) { fixture.RunSuite(t, "GPG") }

var _ = Describe("Decrypting", func() {
	var site fixture.GnuPG
	BeforeEach(func() { site = fixture.NewGnuPG() })
	decrypt := func(data any) (any, error) { return gpg.Keyring(site.Dir).Decrypt(context.Background(), data) }

	It("replaces each message, wherever it is, and leaves the rest", func() {
		one := site.Encrypt("one\n")
		data := value.NewMap(
			"block", one, "within", []any{"a=" + strings.TrimSpace(site.Encrypt("1")) + ",b=" + site.Encrypt("2"), 7},
			"escaped", strings.ReplaceAll(strings.TrimSpace(one), "\n", `\n`), "empty", site.Encrypt(""), "plain", "text\n",
			"script", `grep -e "-----BEGIN PGP MESSAGE-----" file`)
		before := data.String()
		Expect(fixture.Must(decrypt(data)).(*value.Map).String()).To(MatchJSON(`{"block": "one", "within": ["a=1,b=2", 7],
			"escaped": "one", "empty": "", "plain": "text\n", "script": "grep -e \"-----BEGIN PGP MESSAGE-----\" file"}`))
		Expect(data.String()).To(Equal(before))
		Expect(decrypt(site.Encrypt("\xff\x00"))).To(Equal([]byte{0xff, 0}))
	})

	It("reads a message that a stranger has signed", func() {
		stranger := fixture.NewGnuPG()
		site.Run("", "--passphrase", "", "--quick-add-uid", "site", "master")
		stranger.Run(site.Run("", "--export"), "--import")
		Expect(decrypt(stranger.Run("signed", "--armor", "--sign", "--encrypt", "--recipient", "master"))).To(Equal("signed"))
	})

	It("names what it cannot decrypt, and never quotes it", func() {
		good := site.Encrypt(strings.Repeat("secret", 50))
		lines := strings.Split(good, "\n")
		for cause, message := range map[string]string{
			"No secret key": fixture.NewGnuPG().Encrypt("x"),
			"no END line":   good[:len(good)/2],
			"CRC error":     strings.Join(slices.Delete(slices.Clone(lines), 4, 5), "\n"),
			"gpg, with":     strings.Join(lines, " "), // as YAML folds a value that lacks its |
		} {
			Expect(decrypt(value.NewMap("db", []any{message}))).Error().To(MatchError(And(
				ContainSubstring("at db:0"), ContainSubstring(cause), Not(ContainSubstring(lines[2])))), cause)
		}
		Expect(gpg.Keyring(site.Dir+"/absent").Decrypt(context.Background(), good)).Error().To(MatchError(ContainSubstring("gpg_keydir")))
	})

	It("stops decrypting once the key is gone", func() {
		message := site.Encrypt("x")
		Expect(decrypt(message)).To(Equal("x"))
		Expect(exec.Command("gpgconf", "--homedir", site.Dir, "--kill", "all").Run()).To(Succeed())
		Expect(os.RemoveAll(site.Dir + "/private-keys-v1.d")).To(Succeed())
		Expect(decrypt(message)).Error().To(HaveOccurred())
	})
})
