package fleet

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// rememberedJobs bounds the decisions that a scope keeps.
const rememberedJobs = 4096

// scope tells the jobs that are aimed at a fleet from those that merely include it. It goes by the target as written,
// never by who happens to match: a job is the fleet's own only if no minion without the prefix could match it.
type scope struct {
	prefix string

	mu    sync.Mutex
	owned map[string]bool // by job id
	order []string
}

func (s *scope) owns(job *protocol.Job) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if owned, decided := s.owned[job.JID]; decided {
		return owned
	}
	owned := s.confines(job.Tgt, job.TgtType)
	// The salt command asks after a job by a list of the silent minions, which may well be only ours.
	if job.Function() == "saltutil.find_job" && len(job.Arg) > 0 {
		if asked, decided := s.owned[fmt.Sprint(job.Arg[0])]; decided {
			owned = owned && asked
		}
	}
	if s.owned == nil {
		s.owned = map[string]bool{}
	}
	if len(s.order) == rememberedJobs {
		delete(s.owned, s.order[0])
		s.order = s.order[1:]
	}
	s.owned[job.JID], s.order = owned, append(s.order, job.JID)
	return owned
}

func (s *scope) confines(target any, kind string) bool {
	text, _ := target.(string)
	switch kind {
	case "", "glob":
		return s.startsWithPrefix(text)
	case "list":
		ids := words(target, func(text string) []string { return strings.Split(text, ",") })
		return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !s.isOurID(id) })
	case "pcre":
		return strings.HasPrefix(literalStart(text), s.prefix)
	case "compound":
		parser := compoundParser{s, words(target, strings.Fields)}
		return parser.either() && len(parser.rest) == 0
	}
	return false
}

func (s *scope) startsWithPrefix(glob string) bool {
	return strings.HasPrefix(glob, s.prefix) && !strings.ContainsAny(s.prefix, "*?[")
}

// isOurID is true of the ids of other shards too.
func (s *scope) isOurID(id string) bool {
	number, ok := strings.CutPrefix(id, s.prefix)
	return ok && len(number) >= len(ID("", 1)) && strings.Trim(number, "0123456789") == ""
}

// literalStart is the text with which every match of an expression begins. Salt matches from the start of an id.
func literalStart(pattern string) string {
	expression, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	for expression.Op == syntax.OpConcat || expression.Op == syntax.OpCapture {
		parts := expression.Sub
		if expression = parts[0]; expression.Op == syntax.OpBeginText && len(parts) > 1 {
			expression = parts[1]
		}
	}
	if expression.Op != syntax.OpLiteral || expression.Flags&syntax.FoldCase != 0 {
		return ""
	}
	return string(expression.Rune)
}

func words(target any, split func(string) []string) []string {
	list, isList := target.([]any)
	if !isList {
		return split(fmt.Sprint(target))
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = fmt.Sprint(item)
	}
	return texts
}

// compoundParser reads a compound target that has compiled. Each method reports whether what it read is confined.
type compoundParser struct {
	scope *scope
	rest  []string
}

func (p *compoundParser) take(word string) bool {
	found := len(p.rest) > 0 && p.rest[0] == word
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *compoundParser) either() bool {
	confined := p.both()
	for p.take("or") {
		confined = p.both() && confined
	}
	return confined
}

func (p *compoundParser) both() bool {
	confined := p.operand()
	for p.take("and") || len(p.rest) > 0 && p.rest[0] == "not" {
		confined = p.operand() || confined
	}
	return confined
}

func (p *compoundParser) operand() bool {
	switch {
	case len(p.rest) == 0:
		return false
	case p.take("not"):
		p.operand()
		return false
	case p.take("("):
		confined := p.either()
		return p.take(")") && confined
	}
	word := p.rest[0]
	p.rest = p.rest[1:]
	if ids, ok := strings.CutPrefix(word, "L@"); ok {
		return p.scope.confines(ids, "list")
	}
	if pattern, ok := strings.CutPrefix(word, "E@"); ok {
		return p.scope.confines(pattern, "pcre")
	}
	return !strings.Contains(word, "@") && p.scope.startsWithPrefix(word)
}
