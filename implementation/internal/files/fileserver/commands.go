package fileserver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Commands lists the protocol commands that Request answers.
func Commands() []string {
	return []string{
		"_file_envs", "_file_list", "_dir_list", "_file_list_emptydirs", "_symlink_list",
		"_file_find", "_file_hash", "_file_hash_and_stat", "_serve_file",
	}
}

// Request answers one of the fileserver commands of Salt's protocol.
func (s *Server) Request(_ context.Context, cmd string, load *value.Map) (any, error) {
	env, prefix := field(load, "saltenv"), strings.Trim(field(load, "prefix"), "/")
	switch cmd {
	case "_file_envs":
		return withPrefix(s.Envs(), ""), nil
	case "_file_list":
		return withPrefix(s.List(env).Files, prefix), nil
	case "_dir_list":
		return withPrefix(s.List(env).Dirs, prefix), nil
	case "_file_list_emptydirs":
		return withPrefix(s.List(env).EmptyDirs, prefix), nil
	case "_symlink_list":
		links, reply := s.List(env).Links, value.NewMap()
		for _, path := range slices.Sorted(maps.Keys(links)) {
			if strings.HasPrefix(path, prefix) {
				reply.Set(path, links[path])
			}
		}
		return reply, nil
	}
	file, err := s.Find(splitPath(env, field(load, "path")))
	found := err == nil
	switch {
	case cmd == "_file_find" && found:
		return value.NewMap("path", file.Path, "rel", file.Rel, "stat", stat(file), "back", file.Backend), nil
	case cmd == "_file_find":
		return value.NewMap("path", "", "rel", ""), nil
	case cmd == "_file_hash" && found:
		return s.hashReply(file)
	case cmd == "_file_hash":
		return "", nil
	case cmd == "_file_hash_and_stat" && found:
		hash, err := s.hashReply(file)
		return []any{hash, stat(file)}, err
	case cmd == "_file_hash_and_stat":
		return []any{"", nil}, nil
	case cmd == "_serve_file" && found:
		return s.chunkReply(file, load)
	case cmd == "_serve_file":
		return value.NewMap("data", "", "dest", ""), nil
	}
	return nil, fmt.Errorf("fileserver command %q is not available", cmd)
}

func field(load *value.Map, name string) string {
	if load == nil || load.At(name) == nil {
		return ""
	}
	if raw, ok := load.At(name).([]byte); ok {
		return string(raw)
	}
	return pyval.Str(load.At(name))
}

// splitPath takes "?saltenv=name" off a path. A leading "|" marks a path whose
// question marks are its own.
func splitPath(env, path string) (string, string) {
	if literal, ok := strings.CutPrefix(path, "|"); ok {
		return env, literal
	}
	path, query, _ := strings.Cut(path, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if named, ok := strings.CutPrefix(parameter, "saltenv="); ok {
			env = named
		}
	}
	return env, path
}

func withPrefix(sorted []string, prefix string) []any {
	start, _ := slices.BinarySearch(sorted, prefix)
	end := start
	for end < len(sorted) && strings.HasPrefix(sorted[end], prefix) {
		end++
	}
	paths := make([]any, end-start)
	for i := range paths {
		paths[i] = sorted[start+i]
	}
	return paths
}

// stat returns the ten numbers of Python's os.stat.
func stat(file File) []any {
	s, ok := file.Info.Sys().(*syscall.Stat_t)
	if !ok {
		return []any{}
	}
	accessed, _ := s.Atim.Unix()
	changed, _ := s.Ctim.Unix()
	return []any{
		int64(s.Mode), int64(s.Ino), int64(s.Dev), int64(s.Nlink), int64(s.Uid), int64(s.Gid),
		s.Size, accessed, file.Info.ModTime().Unix(), changed,
	}
}

func (s *Server) hashReply(file File) (any, error) {
	sum, err := s.Hash(file)
	return value.NewMap("hash_type", s.options.HashType, "hsum", sum), err
}

func (s *Server) chunkReply(file File, load *value.Map) (any, error) {
	offset, _ := load.At("loc").(int64)
	data, err := s.chunk(file, offset)
	reply := value.NewMap("data", data, "dest", file.Rel)
	if level, _ := load.At("gzip").(int64); level > 0 && len(data) > 0 && err == nil {
		data, err = compress(data, int(level))
		reply.Set("data", data)
		reply.Set("gzip", level)
	}
	return reply, err
}
