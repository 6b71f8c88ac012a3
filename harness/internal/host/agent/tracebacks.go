package agent

import (
	"bufio"
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
)

const tracebackStart = "Traceback (most recent call last):"

var (
	frame = regexp.MustCompile(`^\s+File "([^"]+)", line \d+, in (\S+)`)
	// Old releases carry Tornado inside Salt's own package.
	saltsFile = regexp.MustCompile(`/salt/(?:[^/]+/)*[^/]+\.py$`)
	exception = regexp.MustCompile(`^(?:\w+\.)*(\w+)(?::|$)`)
)

// Tracebacks finds those in a node's log, one for each exception and place. Of a chain, each link counts.
func (a *Agent) Tracebacks(node string, found *[]record.Notice) error {
	file, err := os.Open(a.logPath(node))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxOutputBytes)
	var text []string
	var function string
	for lines.Scan() && len(*found) < mostNotices {
		line := lines.Text()
		switch place, raised := frame.FindStringSubmatch(line), exception.FindStringSubmatch(line); {
		case strings.HasSuffix(line, tracebackStart):
			text, function = []string{tracebackStart}, "?"
		case text == nil:
		case raised != nil:
			notice := record.Notice{Node: node, Trace: raised[1] + " in " + function, Text: strings.Join(append(text, line), "\n")}
			if text = nil; !slices.ContainsFunc(*found, func(other record.Notice) bool { return other.Trace == notice.Trace }) {
				*found = append(*found, notice)
			}
		default:
			if place != nil && saltsFile.MatchString(place[1]) && !strings.Contains(place[1], "/ext/") && !strings.Contains(place[1], "/tornado/") {
				function = strings.TrimSuffix(path.Base(place[1]), ".py") + "." + place[2]
			}
			// The innermost frames say most.
			if text = append(text, line); len(text) > mostNoticeLines {
				text = slices.Delete(text, 1, 2)
			}
		}
	}
	return lines.Err()
}

// Tracebacks reads those of a node's log.
func (c *Client) Tracebacks(ctx context.Context, node string) ([]record.Notice, error) {
	return call[[]record.Notice](ctx, c, "Tracebacks", node)
}
