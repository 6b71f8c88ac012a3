package step

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Salt is a `salt` command.
type Salt struct {
	scenario.Place
	needsNothing
	Target     string `yaml:"tgt,required" doc:"The target."`
	TargetType string `yaml:"tgt_type" default:"glob" oneof:"glob pcre list grain grain_pcre pillar pillar_pcre ipcidr compound nodegroup"`
	Invocation
	Timeout time.Duration `yaml:"timeout" doc:"Salt's --timeout."`
	Batch   scenario.Word `yaml:"batch" doc:"Salt's --batch-size."`
	Async   bool          `yaml:"async" doc:"Salt's --async. The result is then {jid: ...}."`
	Static  bool          `yaml:"static" doc:"Salt's --static, which pings first and prints all answers at the end."`
	Stream  *bool         `yaml:"stream" doc:"The opposite of static."`
}

// targetFlags has the flag of `salt` for each tgt_type but the default.
var targetFlags = map[string]string{
	"pcre": "-E", "list": "-L", "grain": "-G", "grain_pcre": "-P", "pillar": "-I",
	"pillar_pcre": "-J", "ipcidr": "-S", "compound": "-C", "nodegroup": "-N",
}

// About implements document.Kind.
func (*Salt) About() document.About {
	return document.About{Name: "salt", Doc: "Runs `salt`. The result has the answers by minion. A targeted minion that does not answer " +
		"is there with a text that starts with `Minion did not return`."}
}

// Traits implements scenario.Action.
func (c *Salt) Traits() scenario.Traits {
	t := c.traits()
	t.Call.Target, t.Call.TargetType, t.Call.IsAsync = c.Target, c.TargetType, c.Async
	t.Call.PingsFirst, t.Call.ShowsErrors = c.isStatic() || c.Batch != "" || len(c.Flags) > 0, !c.Async && !c.isStatic()
	return t
}

func (c *Salt) isStatic() bool {
	return c.Static || c.Stream != nil && !*c.Stream || slices.Contains(c.Flags, "--static") || slices.Contains(c.Flags, "-s")
}

// Validate implements scenario.Action.
func (c *Salt) Validate(v *scenario.Validator, _ *scenario.Step) {
	if c.Static && (c.Async || c.Stream != nil && *c.Stream) {
		v.Problem(c.Line, "salt: static goes with neither stream nor async")
	}
}

// Play implements engine.Action.
func (c *Salt) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Salt) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	op, output, err := runTool(ctx, p, s, s.Node, "salt", c.flags(), append([]string{c.Target}, c.words()...))
	if c.Async {
		op.Result = jobIn(output.Stdout)
	} else {
		op.Result, op.Repeated = mergeAnswers(output.Stdout)
	}
	if op.Result != nil {
		op.Output = agent.Tail(string(output.Stderr))
	}
	return op, err
}

func (c *Salt) flags() []string {
	var flags []string
	if c.Async {
		flags = append(flags, "--async")
	} else if c.isStatic() {
		flags = append(flags, "--static")
	}
	if c.Batch != "" {
		flags = append(flags, "--batch-size="+string(c.Batch))
	}
	if c.Timeout > 0 {
		flags = append(flags, fmt.Sprintf("--timeout=%.0f", math.Ceil(c.Timeout.Seconds())))
	}
	if flag := targetFlags[c.TargetType]; flag != "" {
		flags = append(flags, flag)
	}
	return append(flags, texts(c.Flags)...)
}

var (
	jobID = regexp.MustCompile(`job ID: (\d+\S*)`)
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

// mergeAnswers joins the objects that `salt` prints, one for each answer, and names the minions that had several.
func mergeAnswers(printed []byte) (merged json.RawMessage, repeated []string) {
	answers := map[string]json.RawMessage{}
	for _, at := range documentStart.FindAllIndex(printed, -1) {
		var object map[string]json.RawMessage
		if json.NewDecoder(bytes.NewReader(printed[at[0]:])).Decode(&object) != nil {
			continue
		}
		for id, given := range object {
			if len(object) > 1 && (id == "jid" || id == "retcode") {
				continue // Some releases print these beside a batch's answer.
			} else if _, known := answers[id]; known {
				repeated = append(repeated, id)
			} else {
				answers[id] = given
			}
		}
	}
	if len(answers) > 0 {
		merged, _ = json.Marshal(answers)
	}
	return merged, repeated
}
