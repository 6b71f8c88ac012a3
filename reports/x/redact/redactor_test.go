package redact_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
)

func knowing(values ...string) *redact.Redactor { return redact.New(redact.Knowledge{Values: values}) }

var _ = Describe("A redactor", func() {
	DescribeTable("finds a value", func(value, text, want string) {
		Expect(knowing(value).Text(text)).To(Equal(want))
	},
		Entry("that is short", "k9Z", "pw=k9Z, not k9Zebra", "pw=[pillar 1], not k9Zebra"),
		Entry("glued to a flag", "S3cr3t", "mysql -pS3cr3t db", "mysql -p[pillar 1] db"),
		Entry("that is a number", "4821", "pin4821 4821 148213", "pin[pillar 1] [pillar 1] 148213"),
		Entry("of punctuation", "!@#$%^", "is !@#$%^.", "is [pillar 1]."),
		Entry("with punctuation at its ends", `!"swordfish#`, `is "!\"swordfish#"`, `is "[pillar 1]"`),
		Entry("in JSON", "grüß<e>😀", `"gr\u00fc\u00df\u003ce\u003e\ud83d\ude00"`, `"[pillar 1]"`),
		Entry("in JSON within JSON", "a\"b\tc-grüße", `\"a\\\"b\\tc-gr\\u00fc\\u00dfe\"`, `\"[pillar 1]\"`),
		Entry("in a repr of bytes", "grüße", `b'gr\xc3\xbc\xc3\x9fe'`, `b'[pillar 1]'`),
		Entry("in YAML's escapes", "grüße", `"gr\xFC\xDFe"`, `"[pillar 1]"`),
		Entry("with a backslash of its own", `corp\nancy`, `'corp\\nancy' corp\nancy`, `'[pillar 1]' [pillar 2]`),
		Entry("after a backslash", "tomahawk7", `CORP\tomahawk7`, `CORP\[pillar 1]`),
		Entry("in a URL", "p@ss word/1", "?q=p%40ss%20word%2F1&a", "?q=[pillar 1]&a"),
		Entry("in a shell's quotes", "it's mine", `'it'"'"'s mine'`, `'[pillar 1]'`),
		Entry("in capitals", "swordfish", "SWORDFISH", "[pillar 1]"),
		Entry("wrapped by YAML", "correct horse battery", "pw: \"correct ho\\\n  rse\n  battery\"", `pw: "[pillar 1]"`),
		Entry("in a diff", "line alpha\nline omega\n", "+line alpha\n+other\n+line omega\n", "+[pillar 1]\n+other\n+[pillar 2]\n"),
		Entry("cut at its start", "Zk29xPq71LmW", "xPq71LmW and on", "[pillar 1] and on"),
		Entry("cut at its end", "Zk29xPq71LmW", `gave "Zk29xPq...`, `gave "[pillar 1]...`),
		Entry("cut amid other letters", "Zk29xPq71LmW", "Pq71LmWxxxxZk29xPq", "[pillar 1]xxxx[pillar 2]"),
		Entry("of which a long text kept little", "Zk29xPq71LmW", strings.Repeat("- ", 50)+"Zk29... on", strings.Repeat("- ", 50)+"[pillar 1]... on"),
		Entry("of which a part was split off", "postgres://bob:Zk29xPq7@db/x", "as Zk29xPq7", "as [pillar 1]"),
		Entry("in hex", "swordfish", "73776f726466697368", "[pillar 1]"),
		Entry("in base64, though short", "k9Z", "azla", "[pillar 1]"),
	)

	It("finds a value wherever it lies in base64", func() {
		for _, before := range []string{"", "a", "ab", "bob:"} {
			encoded := base64.StdEncoding.EncodeToString([]byte(before + "swordfish" + "!"))
			Expect(knowing("swordfish").Text("auth " + encoded + " end")).To(MatchRegexp(`^auth \[pillar 1\]=* end$`))
		}
	})

	It("leaves names, results and what a check names", func() {
		r := redact.New(redact.Knowledge{
			Values: []string{"web", "web-1", "ping", "true", "20261231", "1", "sesame", "hidden-one"},
			Names:  []string{"web-1", "test.ping"}, Named: []string{"*open sesame*"},
		})
		const kept = "web-1 gave True for test.ping, job 20261231075212333470, exit 1, sesame, "
		Expect(r.Text(kept + "hidden-one")).To(Equal(kept + "[pillar 1]"))
	})

	It("cleans every string of an entry but its names, and leaves the original", func() {
		r := knowing("swordfish", "4821", "result", "run", "job", "step")
		op := &record.Operation{
			Step: "step", Command: "echo swordfish", Output: "swordfish",
			Result: json.RawMessage(`{"cmd_|-swordfish_|-a_|-run": {"result": true, "pin": 4821, "n": [-1.5e3, "a\"swordfish"]}}`),
		}
		clean := r.Entry(record.Entry{Operation: op}).Operation
		Expect(clean.Result).To(MatchJSON(`{"cmd_|-[pillar 1]_|-a_|-run": {"result": true, "pin": "[pillar 2]", "n": [-1.5e3, "a\"[pillar 1]"]}}`))
		Expect([]string{clean.Step, clean.Command, clean.Output, op.Output}).To(Equal([]string{"step", "echo [pillar 1]", "[pillar 1]", "swordfish"}))

		for _, entry := range []record.Entry{
			{Stall: &record.Stall{Stacks: map[string]string{"master": "swordfish"}}},
			{Sample: &record.Sample{Processes: []record.Process{{Command: "sh swordfish"}}}},
			{Load: &record.Load{Stage: &record.LoadStage{Operations: []record.LoadOperation{{Failure: "swordfish"}}}}},
		} {
			Expect(json.Marshal(r.Entry(entry))).To(And(ContainSubstring("[pillar 1]"), Not(ContainSubstring("swordfish"))))
			Expect(json.Marshal(entry)).To(ContainSubstring("swordfish"))
		}
		Expect(r.Entry(record.Entry{Event: &record.Event{Tag: "salt/run/swordfish/job"}}).Event.Tag).To(Equal("salt/run/[pillar 1]/job"))
	})

	It("withholds what it does not know to be public, if it may lack values", func() {
		r := redact.New(redact.Knowledge{Incomplete: true, Names: []string{"web-1"}, Words: []string{"the disk is sideways"}})
		const kept = "web-1: Rendering failed at line 12: Jinja variable 'nosuch' is undefined; disk is sideways: "
		Expect(r.Text(kept + "k9Z 48213 test-token-1 !@#$%")).To(MatchRegexp(`^` + kept + `(\[withheld \w+\] ?){4}$`))
		Expect(r.Text("k9Z")).To(And(Equal(r.Text("k9Z")), Not(Equal(r.Text("k9Y")))))
	})

	It("leaves out of a log the SLS that Salt prints as it renders", func() {
		log := "[DEBUG   ] Rendered data from file: /srv/pillar/a.sls:\npw: overridden\n[INFO    ] swordfish\n"
		Expect(knowing("swordfish").Log(log)).To(Equal("[DEBUG   ] Rendered data from file: /srv/pillar/a.sls: [withheld]\n[INFO    ] [pillar 1]\n"))
	})

	It("hides private keys in a site with no pillar", func() {
		Expect(knowing().JSON([]byte(`{"priv": "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----"}`))).To(MatchJSON(`{"priv": "[redacted]"}`))
	})

	It("copes with a pillar of its own for each of 2,000 minions", func() {
		var values []string
		var log strings.Builder
		for i := range 2000 * 20 {
			values = append(values, "secret-"+rand.Text())
			fmt.Fprintf(&log, "[ERROR   ] The command of the state failed with %s\n", values[i])
		}
		clean := knowing(values...).Log(log.String())
		Expect(strings.Count(clean, "The command of the state failed with [pillar ")).To(Equal(len(values)))
		Expect(strings.Count(clean, "secret")).To(BeZero())
	})
})
