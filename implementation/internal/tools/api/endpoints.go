package api

import (
	"archive/tar"
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

func returning(results ...any) *value.Map { return value.NewMap("return", results) }

func welcome(*exchange) (any, error) {
	return value.NewMap("return", "Welcome", "clients", clientNames), nil
}

func (s *server) runCommands(x *exchange) (any, error) {
	commands, err := x.commands()
	if err != nil {
		return nil, err
	}
	results, err := s.execute(x, commands...)
	return returning(results...), err
}

func (s *server) listMinions(x *exchange) (any, error) {
	results, err := s.execute(x, value.NewMap("client", "local", "tgt", cmp.Or(x.PathValue("id"), "*"), "fun", "grains.items"))
	return returning(results...), err
}

func (s *server) startJobs(x *exchange) (any, error) {
	commands, err := x.commands()
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		command.Set("client", "local_async")
	}
	results, err := s.execute(x, commands...)
	links := []any{}
	for _, result := range results {
		if jid := textAt(result.(*value.Map), "jid"); jid != "" {
			links = append(links, value.NewMap("href", s.settings.RootPrefix+"/jobs/"+jid))
		}
	}
	x.status = http.StatusAccepted
	return value.NewMap("return", results, "_links", value.NewMap("jobs", links)), err
}

func (s *server) listJobs(x *exchange) (any, error) {
	results, err := s.execute(x, value.NewMap("client", "runner", "fun", "jobs.list_jobs"))
	return returning(results...), err
}

func (s *server) showJob(x *exchange) (any, error) {
	results, err := s.execute(x, value.NewMap("client", "runner", "fun", "jobs.list_job", "jid", x.PathValue("jid")))
	if err != nil {
		return nil, err
	}
	info, _ := results[0].(*value.Map)
	stored, _ := info.At("Result").(*value.Map)
	returns := value.NewMap()
	for minion, result := range stored.All() {
		v, _ := pyval.Traverse(result, "return", "")
		returns.Set(minion, v)
	}
	return value.NewMap("info", results, "return", []any{returns}), nil
}

// wheelValue runs a wheel function and returns just what it returned.
func (s *server) wheelValue(x *exchange, function string, command *value.Map) (any, error) {
	command.Set("client", "wheel")
	command.Set("fun", function)
	results, err := s.execute(x, command)
	if err != nil {
		return nil, err
	}
	v, _ := pyval.Traverse(results, "0:data:return", "")
	return v, nil
}

func (s *server) listKeys(x *exchange) (any, error) {
	function, command := "key.list_all", value.NewMap()
	if id := x.PathValue("id"); id != "" {
		function, command = "key.finger", value.NewMap("match", id)
	}
	keys, err := s.wheelValue(x, function, command)
	return value.NewMap("return", keys), err
}

// generateKey makes and accepts a key pair for a new minion, and sends it as a tar file.
func (s *server) generateKey(x *exchange) (any, error) {
	command, err := x.command()
	if err != nil {
		return nil, err
	}
	id := cmp.Or(textAt(command, "mid"), textAt(command, "id_"))
	if id == "" {
		return nil, refuse(http.StatusBadRequest, "Name the minion in mid")
	}
	command.Delete("mid")
	command.Set("id_", id)
	command.Set("force", flagAt(command, "force"))
	x.token = s.sessions.token(x.sessionID())
	generated, err := s.wheelValue(x, "key.gen_accept", command)
	if err != nil {
		return nil, err
	}
	pair, isMap := generated.(*value.Map)
	if !isMap {
		return nil, refuse(http.StatusBadRequest, "%s", pyval.Str(generated))
	}
	if !pair.Has("priv") {
		return nil, refuse(http.StatusConflict, "Minion %s has a key already; set force to replace it", id)
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range []struct {
		name, field string
		mode        int64
	}{{"minion.pub", "pub", 0o644}, {"minion.pem", "priv", 0o600}} {
		text := textAt(pair, file.field)
		header := &tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(text)), ModTime: time.Now()}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write([]byte(text)); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	x.writer.Header().Set("Content-Disposition",
		mime.FormatMediaType("attachment", map[string]string{"filename": "saltkeys-" + id + ".tar"}))
	x.send("application/x-tar", archive.Bytes())
	return nil, nil
}
