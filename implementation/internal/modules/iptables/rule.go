package iptables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

// targetOptions belong to a rule's target, and so must follow --jump.
const targetOptions = `j jump add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set
ecn-tcp-remove exist expevents gateway hash-init hashmode helper label local-node log-ip-options log-level log-prefix
log-tcp-options log-tcp-sequence log-uid mask new nfmask nflog-group nflog-prefix nflog-range nflog-threshold nodst notrack
on-ip on-port or-mark or-tos persistent queue-balance queue-bypass queue-num random rateest-ewmalog rateest-interval
rateest-name reject-with restore restore-mark save-mark selctx set-class set-dscp set-dscp-class set-mark set-mss set-tos
set-xmark strip-options timeout to to-destination to-ports to-source total-nodes tproxy-mark ttl-dec ttl-inc ttl-set type
ulog-cprange ulog-nlgroup ulog-prefix ulog-qthreshold xor-mark xor-tos zone dst-pfx hl-dec hl-inc hl-set hmark-dport-mask
hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi-mask hmark-sport-mask hmark-src-prefix
hmark-tuple led-always-blink led-delay led-trigger-id queue-cpu-fanout src-pfx to-port addr and-mask delude honeypot or-mask
prefix reset reuse set-mac shift static tarpit tname ttl`

// A ruleBuilder turns keywords into the words of a rule, in the order in which iptables needs them.
type ruleBuilder struct {
	left  *value.Map // the keywords that are yet to be used
	parts []string
	err   error
}

func (b *ruleBuilder) take(key string) (string, bool) {
	given, ok := b.left.Get(key)
	b.left.Delete(key)
	var items []string
	if err := function.Convert(given, &items); err != nil {
		b.err = fmt.Errorf("%s: %w", key, err)
	}
	return strings.Join(items, ","), ok
}

// negated takes a leading "!" or "not" off each member of a value.
func negated(setting string) (bare, mark string) {
	members := strings.Split(setting, ",")
	for i, member := range members {
		for _, prefix := range []string{"!", "not "} {
			if rest, ok := strings.CutPrefix(member, prefix); ok {
				members[i], mark = strings.TrimSpace(rest), "! "
			}
		}
	}
	return strings.Join(members, ","), mark
}

func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// add writes a keyword as a flag, after the match that provides it if it needs one.
func (b *ruleBuilder) add(key, flag, match string) {
	setting, ok := b.take(key)
	if !ok {
		return
	}
	if match != "" && !slices.Contains(b.parts, "-m "+match) {
		b.parts = append(b.parts, "-m "+match)
	}
	setting, mark := negated(setting)
	// A few options take two words, so a value may have spaces. It may not bring options of its own.
	if words, err := subprocess.SplitWords(setting); err != nil || systool.Operands(words...) != nil {
		b.err = fmt.Errorf("%q is not a value for %s", setting, key)
	}
	b.parts = append(b.parts, strings.TrimSpace(mark+flag+" "+setting))
}

func (b *ruleBuilder) addMatches() {
	matches, _ := b.take("match")
	for match := range strings.SplitSeq(matches, ",") {
		if match = strings.TrimSpace(match); match != "" {
			b.err = cmp.Or(b.err, textedit.OneWord("A match", match))
			b.parts = append(b.parts, "-m "+match)
		}
		if slices.Contains([]string{"pknock", "quota2", "recent"}, match) {
			b.add("name_", "--name", "")
		}
	}
	b.add("proto", "--proto", "")
	for _, set := range pyval.AsList(b.left.At("match-set")) {
		b.parts = append(b.parts, "-m set")
		b.left.Set("match-set", set)
		b.add("match-set", "--match-set", "")
	}
}

func buildRule(keywords *value.Map) (string, error) {
	b := &ruleBuilder{left: function.UserKeywords(keywords)}
	for _, key := range []string{"name", "state", "chain", "save", "table", "family", "position"} {
		b.left.Delete(key)
	}
	if jump, ok := b.take("target"); ok {
		b.left.Set("jump", jump)
	}
	b.add("if", "-i", "")
	b.add("of", "-o", "")
	if b.left.At("match") != "policy" {
		b.add("proto", "-p", "")
	}
	b.add("protocol", "-p", "")
	b.addMatches()
	b.add("connstate", "--state", "state")
	b.add("dport", "--dport", "")
	b.add("sport", "--sport", "")
	b.add("dports", "--dports", "multiport")
	b.add("sports", "--sports", "multiport")
	if comment, ok := b.take("comment"); ok {
		if !slices.Contains(b.parts, "-m comment") {
			b.parts = append(b.parts, "-m comment")
		}
		b.parts = append(b.parts, "--comment "+quoted(comment))
	}
	b.add("set", "--match-set", "")
	var target []string
	for key := range strings.FieldsSeq(targetOptions) {
		if setting, ok := b.take(key); ok && strings.ContainsAny(setting, " \t\n\"'\\") {
			target = append(target, "--"+key+" "+quoted(setting))
		} else if ok {
			target = append(target, strings.TrimSpace("--"+key+" "+setting))
		}
	}
	for _, key := range b.left.Keys() {
		name := pyval.Str(key)
		b.err = cmp.Or(b.err, textedit.OneWord("An option", name))
		b.add(name, "--"[:min(len(name), 2)]+name, "")
	}
	rule := strings.Join(append(b.parts, target...), " ")
	return rule, cmp.Or(b.err, textedit.OneLine("A rule", rule))
}
