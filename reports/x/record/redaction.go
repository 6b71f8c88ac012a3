package record

import "strings"

// What stands for hidden text starts with one of these.
const (
	PillarMask   = "[pillar "
	WithheldMask = "[withheld"
	SecretMask   = "[redacted]"
)

// HasMask reports whether something was taken out of a text.
func HasMask(text string) bool {
	return strings.Contains(text, PillarMask) || strings.Contains(text, WithheldMask) || strings.Contains(text, SecretMask)
}

// Redaction says that a record was written with its pillar values replaced. Records of earlier releases have none.
type Redaction struct {
	// Draft is set until the play is over and its pillar is known.
	Draft bool `json:"draft,omitempty"`
	// Withheld, if set, says why all text that might be a pillar value was replaced, and not only the known values.
	Withheld string `json:"withheld,omitempty"`
	// Checks has a digest of each of the scenario's own checks, by name, as it was when the values were replaced.
	Checks map[string]string `json:"checks,omitempty"`
}

// Verdict is what a check made of the real values, kept where the replaced ones may not give the same.
type Verdict struct {
	Check    string `json:"check"`
	Verdict  string `json:"verdict"`
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"`
}
