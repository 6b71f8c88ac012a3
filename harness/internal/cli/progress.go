package cli

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/term"

	"github.com/saltsim/saltsim/reports/x/result"
)

// How often a count is shown again.
const (
	liveInterval  = 100 * time.Millisecond
	plainInterval = 5 * time.Second
)

const eraseLine = "\r\x1b[K"

// progress is one line that rewrites itself on a terminal, and plain lines elsewhere.
type progress struct {
	live bool

	mu sync.Mutex
	// shown holds when each activity was last shown. Sites that run side by side have one each.
	shown map[string]time.Time
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func newProgress() *progress {
	return &progress{live: isTerminal(os.Stderr), shown: map[string]time.Time{}}
}

func newTerminal() result.Terminal {
	return result.Terminal{Out: os.Stdout, Colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

func (p *progress) update(activity string, done, total int) {
	amount := ""
	if total > 0 {
		amount = fmt.Sprintf(", %d of %d", done, total)
	}
	p.show(activity, amount)
}

func (p *progress) show(activity, amount string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	interval := plainInterval
	if p.live {
		interval = liveInterval
	}
	if time.Since(p.shown[activity]) < interval {
		return
	}
	maps.DeleteFunc(p.shown, func(_ string, shown time.Time) bool { return time.Since(shown) >= interval })
	p.shown[activity] = time.Now()
	line := []rune(result.Plain(activity) + amount)
	if !p.live {
		fmt.Fprintln(os.Stderr, string(line))
		return
	}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
		line = line[max(0, len(line)-width+1):] // A wrapped line could not be erased.
	}
	fmt.Fprint(os.Stderr, eraseLine, string(line))
}

func (p *progress) clear() { p.aside(func() {}) }

// aside prints lines that stay, with no progress line among them.
func (p *progress) aside(print func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprint(os.Stderr, eraseLine)
	}
	print()
}

// say prints a line that stays.
func (p *progress) say(format string, args ...any) {
	p.aside(func() { fmt.Fprintln(os.Stderr, result.Plain(fmt.Sprintf(format, args...))) })
}

// transfer shows how many bytes are done, on a terminal with a bar.
func (p *progress) transfer(activity string, done, total int64) {
	const width = 24
	amount := ""
	if total > 0 {
		amount = fmt.Sprintf(", %d%% of %s", 100*done/total, units.BytesSize(float64(total)))
	}
	if filled := int(min(width, width*done/max(total, 1))); p.live && total > 0 {
		amount = " [" + strings.Repeat("=", filled) + strings.Repeat(" ", width-filled) + "]" + amount[1:]
	}
	p.show(activity, amount)
}
