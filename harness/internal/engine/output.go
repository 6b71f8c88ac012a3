package engine

import (
	"bytes"
	"encoding/json"
	"regexp"
)

var (
	jobID        = regexp.MustCompile(`job ID: (\d+\S*)`)
	sessionToken = regexp.MustCompile(`"token": ?"[^"]*"`)
	// documentStart finds a JSON object among the other lines that `salt` prints.
	documentStart = regexp.MustCompile(`(?m)^\{`)
)

// jobIn reads what `salt --async` prints.
func jobIn(printed []byte) json.RawMessage {
	match := jobID.FindSubmatch(printed)
	if match == nil {
		return nil
	}
	text, _ := json.Marshal(map[string]string{"jid": string(match[1])})
	return text
}

// mergeAnswers joins the documents that `salt` prints, one for each answer, and names the minions that had several.
func mergeAnswers(printed []byte) (merged json.RawMessage, repeated []string) {
	answers := map[string]json.RawMessage{}
	for _, at := range documentStart.FindAllIndex(printed, -1) {
		var document map[string]json.RawMessage
		if json.NewDecoder(bytes.NewReader(printed[at[0]:])).Decode(&document) != nil {
			continue
		}
		for id, answer := range document {
			if len(document) > 1 && (id == "jid" || id == "retcode") {
				continue // Some releases print these beside a batch's answer.
			} else if _, known := answers[id]; known {
				repeated = append(repeated, id)
			} else {
				answers[id] = answer
			}
		}
	}
	if len(answers) > 0 {
		merged, _ = json.Marshal(answers)
	}
	return merged, repeated
}

func jsonOrText(printed []byte) json.RawMessage {
	if printed = bytes.TrimSpace(printed); json.Valid(printed) {
		return printed
	}
	text, _ := json.Marshal(string(printed))
	return text
}
