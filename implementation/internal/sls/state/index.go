package state

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// reference is one entry of a requisite: a module, "id" or "sls", and a glob pattern.
type reference struct{ module, pattern string }

// references reads one kind of requisite of a chunk.
func references(chunk *Chunk, kind string) []reference {
	declared := chunk.Low.At(kind)
	if declared == nil {
		return nil
	}
	var refs []reference
	for _, entry := range asList(declared) {
		if _, isMap := entry.(*value.Map); !isMap {
			refs = append(refs, reference{"id", pyval.Str(entry)})
		} else if module, pattern, _ := firstEntry(entry); pattern != nil {
			refs = append(refs, reference{moduleOf(module), pyval.Str(pattern)})
		}
	}
	return refs
}

// index finds the chunks that a reference names, without a scan unless it is a pattern.
type index struct {
	chunks []*Chunk
	byName map[string][]*Chunk // by ID too
}

func newIndex(chunks []*Chunk) *index {
	x := &index{chunks: chunks, byName: make(map[string][]*Chunk, len(chunks))}
	for _, chunk := range chunks {
		x.byName[chunk.ID] = append(x.byName[chunk.ID], chunk)
		if chunk.Name != chunk.ID {
			x.byName[chunk.Name] = append(x.byName[chunk.Name], chunk)
		}
	}
	return x
}

func (x *index) find(ref reference) []*Chunk {
	candidates := x.byName[ref.pattern]
	if ref.module == "sls" || pyval.HasGlob(ref.pattern) {
		candidates = x.chunks
	}
	// An ID with brackets in it would not match itself as a pattern.
	matches := func(name string) bool { return name == ref.pattern || pyval.Fnmatch(name, ref.pattern) }
	return slices.DeleteFunc(slices.Clone(candidates), func(c *Chunk) bool {
		if ref.module == "sls" {
			return !matches(c.SLS)
		}
		return ref.module != "id" && ref.module != c.Module || !matches(c.ID) && !matches(c.Name)
	})
}
