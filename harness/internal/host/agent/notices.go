package agent

import (
	"bufio"
	"context"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	mostNotices     = 20
	mostNoticeLines = 60
)

type noticePatterns struct{ start, crash, incomplete, warning, varying *regexp.Regexp }

var notices = sync.OnceValue(func() noticePatterns {
	return noticePatterns{
		// What starts a message, in Salt's log and in saltgo's. The lines in between belong to the message before.
		start: regexp.MustCompile(`^(?:\[([A-Z]+) *\]|(?:time=\S+ )?level=([A-Z]+)(?: msg=)?) ?`),
		crash: regexp.MustCompile(`(?i)\bengine\b.* could not be started|^"?(?:an engine (?:failed|has ended|is not available)|cannot load the engines|` +
			`unable to (?:start \S+|process) beacon|the beacon errored|a beacon failed|beacon \S+ configuration invalid|configuration for beacon)`),
		// Salt carries on after these, and gives the minion what pillar it has.
		incomplete: regexp.MustCompile(`(?i)ext_pillar interface \S+ is unavailable|could not decrypt cipher|data from \S+ failed to parse`),
		warning:    regexp.MustCompile(`(?i)\b(?:options?|parameter|configuration file)\b|state runs leave out a file|virtual minions cannot simulate`),
		varying:    regexp.MustCompile(`0x[0-9a-f]+|\d{4,}`),
	}
})

// Notices finds in a node's log the engines and beacons that failed, the options that the daemon warned of, and the
// files that virtual minions left out. Each comes once.
func (a *Agent) Notices(node string, found *[]record.Notice) error {
	file, err := os.Open(a.logPath(node))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxOutputBytes)
	seen, kept := map[string]bool{}, map[bool]int{}
	room := 0 // for further lines of the latest notice
	for lines.Scan() {
		line := lines.Text()
		start := notices().start.FindStringSubmatch(line)
		if start == nil {
			if room > 0 {
				(*found)[len(*found)-1].Text += "\n" + line
				room--
			}
			continue
		}
		room = 0
		notice, worthIt := noticeOf(start[1]+start[2], line[len(start[0]):])
		if shape := notices().varying.ReplaceAllString(notice.Text, "0"); worthIt && !seen[shape] && kept[notice.Crash] < mostNotices {
			notice.Node, seen[shape], room = node, true, mostNoticeLines
			kept[notice.Crash]++
			*found = append(*found, notice)
		}
	}
	return lines.Err()
}

func noticeOf(level, message string) (notice record.Notice, worthIt bool) {
	if !strings.HasPrefix(level, "WARN") && level != "ERROR" && level != "CRITICAL" {
		return notice, false
	}
	notice = record.Notice{Text: message, Crash: notices().crash.MatchString(message), Incomplete: notices().incomplete.MatchString(message)}
	if notice.Crash {
		// saltgo quotes a traceback, to keep each message on one line.
		notice.Text = strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(message)
	}
	return notice, notice.Crash || notice.Incomplete || notices().warning.MatchString(message)
}

// Notices reads what the user has to see in a node's log.
func (c *Client) Notices(ctx context.Context, node string) ([]record.Notice, error) {
	return call[[]record.Notice](ctx, c, "Notices", node)
}
