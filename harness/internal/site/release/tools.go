package release

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// Arguments turns a current command line for a tool into the release's.
func (r Release) Arguments(tool string, args []string) []string {
	// Such a salt-run takes its outputter from the configuration, where Setup puts it.
	if i := slices.Index(args, "--out=json"); i >= 0 && tool == "salt-run" && r.lacks(runnerOutput) {
		return slices.Concat(args[:i], args[i+1:])
	}
	return args
}

// Output turns the JSON that the release's tool printed into what a current one would have. Other text stays as it is.
func (r Release) Output(tool string, args []string, stdout []byte) []byte {
	switch {
	case tool == "salt-call" && r == rawPeerAnswers && slices.Contains(args, "publish.publish"):
		return wrapped(bareAnswers(stdout))
	case tool == "salt-call" && r.lacks(wrappedAnswers):
		return wrapped(stdout)
	case tool == "salt-run" && r.lacks(runnerOutput):
		return merged(stdout)
	}
	return stdout
}

type mapping = map[string]json.RawMessage

// wrapped puts a mapping below "local". Other answers are there already, and none of them is a mapping.
func wrapped(stdout []byte) []byte {
	var answer mapping
	if json.Unmarshal(stdout, &answer) != nil || answer == nil {
		return stdout
	}
	if local, ok := answer["local"]; ok && len(answer) == 1 && !bytes.HasPrefix(local, []byte("{")) {
		return stdout
	}
	return slices.Concat([]byte(`{"local": `), bytes.TrimSpace(stdout), []byte("}"))
}

// bareAnswers takes each minion's answer out of the job cache's entry for it.
func bareAnswers(stdout []byte) []byte {
	var entries map[string]struct{ Ret json.RawMessage }
	if json.Unmarshal(stdout, &entries) != nil {
		return stdout
	}
	answers := mapping{}
	for minion, entry := range entries {
		answers[minion] = entry.Ret
	}
	text, err := json.Marshal(answers)
	if err != nil {
		return stdout
	}
	return text
}

// merged joins the mappings that a runner such as jobs.lookup_jid prints, one for each minion.
// A key that comes twice would be hidden by that, so then nothing is joined.
func merged(stdout []byte) []byte {
	whole, keys := mapping{}, 0
	for decoder := json.NewDecoder(bytes.NewReader(stdout)); decoder.More(); {
		var part mapping
		if decoder.Decode(&part) != nil {
			return stdout
		}
		maps.Copy(whole, part)
		keys += len(part)
	}
	text, err := json.Marshal(whole)
	if err != nil || keys == 0 || keys != len(whole) {
		return stdout
	}
	return text
}

// TakesExprForm reports whether the release's salt-api knows tgt_type only by that older name.
func (r Release) TakesExprForm() bool { return r.lacks(targetTypeField) }
