package swarm

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/template"

	"github.com/saltsim/saltsim/implementation/x/utf8text"
)

// The variables from which a shard learns its place.
const (
	// SlotVariable counts from 1, as Docker's task slots do.
	SlotVariable = "SALTSIM_TASK_SLOT"
	// IndexVariable is set by Kubernetes in the pods of an Indexed Job, and counts from 0.
	IndexVariable = "JOB_COMPLETION_INDEX"
)

// Orchestrators lists the kinds of file that a Spec can be written as.
var Orchestrators = []string{"stack", "kubernetes"}

// IndexFrom returns the shard, counted from 1, that an orchestrator has given this process.
func IndexFrom(shards int) (int, error) {
	name, first := SlotVariable, 1
	if os.Getenv(name) == "" {
		name, first = IndexVariable, 0
	}
	text := os.Getenv(name)
	if text == "" {
		return 0, fmt.Errorf("--shards takes this shard's place from %s or %s, and neither is set; use --shard I/N, or add --emit",
			SlotVariable, IndexVariable)
	}
	place, err := strconv.Atoi(text)
	if err != nil || place < first || place >= first+shards {
		return 0, fmt.Errorf("%s is %q, and %d shards need %d to %d; to run more of them, emit the file again with other --shards",
			name, text, shards, first, first+shards-1)
	}
	return place - first + 1, nil
}

// Spec is a swarm for an orchestrator to start.
type Spec struct {
	Image  string
	Shards int
	// Minions is the size of the largest shard.
	Minions int
	// Args are the arguments of saltsim that all shards share, less those that name files and ports.
	Args []string
	// KeyFile is the path of the key on this machine. The key itself is never written into a file.
	KeyFile string
	// ProfileFile and ProfileText are empty for a built-in profile.
	ProfileFile, ProfileText string
	// Network is an existing Docker network for a stack to join.
	Network string
}

// Bytes of memory to reserve for a shard. That for a minion leaves room for its own key, its jobs and the collector.
const (
	shardMemory  = 64 << 20
	minionMemory = 128 << 10
)

// MemoryMiB is what a shard asks its orchestrator for.
func (s Spec) MemoryMiB() int { return (shardMemory + s.Minions*minionMemory) >> 20 }

// OpenFiles is the limit that a shard needs.
func (s Spec) OpenFiles() int { return 2*s.Minions + 1024 }

//go:embed *.yaml.tmpl
var templateFiles embed.FS

// Write writes the file for one of the Orchestrators.
func (s Spec) Write(out io.Writer, orchestrator string) error {
	templates, err := template.New("").Delims("<<", ">>").Funcs(template.FuncMap{
		"quoted": quoted,
		// Docker and Kubernetes both expand what follows a dollar sign, unless it is doubled.
		"literal": func(text string) (string, error) { return quoted(strings.ReplaceAll(text, "$", "$$")) },
	}).ParseFS(templateFiles, "*")
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(out, orchestrator+".yaml.tmpl", s)
}

// quoted writes text as a JSON string, which YAML reads as the same text.
func quoted(text string) (string, error) {
	text, err := utf8text.Decode([]byte(text))
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(text)
	return strings.TrimSpace(out.String()), err
}
