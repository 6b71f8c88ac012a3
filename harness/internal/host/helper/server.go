// Package helper has the servers that a site needs besides Salt: files over HTTP, and a git remote.
package helper

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxBodyBytes    = 64 << 20
	loggedBodyBytes = 1000
)

// Server logs each request as it comes, and can be made slow or broken.
type Server struct {
	URL string

	handler http.Handler
	log     io.Writer
	mu      sync.Mutex
	faults  map[*fault]bool
}

// Trouble holds each request up for a time, and then answers it with a status if it has one.
type Trouble struct {
	Delay  time.Duration
	Status int
}

type fault struct {
	Trouble
	lifted chan struct{}
	met    atomic.Int64
}

// Serve listens on a free port of an address until ctx ends.
func Serve(ctx context.Context, address string, handler http.Handler, log io.Writer) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(address, "0"))
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), handler: handler, log: log, faults: map[*fault]bool{}}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return s, nil
}

// Impose starts some trouble. lift ends it, also for the requests that it holds, and gives the number that it met.
func (s *Server) Impose(trouble Trouble) (lift func() int) {
	f := &fault{Trouble: trouble, lifted: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[f] = true
	return func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.faults, f)
		close(f.lifted)
		return int(f.met.Load())
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// CGI takes no body of unknown length.
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	for _, f := range s.note(r, body) {
		select {
		case <-time.After(f.Delay):
		case <-f.lifted:
			continue
		case <-r.Context().Done():
			return
		}
		if f.Status != 0 {
			http.Error(w, http.StatusText(f.Status), f.Status)
			return
		}
	}
	s.handler.ServeHTTP(w, r)
}

// note logs a request on one line, and gives the faults that it meets.
func (s *Server) note(r *http.Request, body []byte) (met []*fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for f := range s.faults {
		f.met.Add(1)
		met = append(met, f)
	}
	words := append([][]byte{[]byte(r.Method), []byte(r.RequestURI)}, bytes.Fields(body[:min(len(body), loggedBodyBytes)])...)
	fmt.Fprintf(s.log, "%s\n", bytes.ToValidUTF8(bytes.Join(words, []byte(" ")), []byte("?")))
	return met
}

// Files serves a folder. Whatever is sent to it is taken, and answered with the file at that path, or else with {}.
func Files(folder string) http.Handler {
	files := http.FileServer(http.Dir(folder))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			files.ServeHTTP(w, r)
		} else if file, err := http.Dir(folder).Open(r.URL.Path); err == nil {
			defer file.Close()
			_, _ = io.Copy(w, file) // The client may have gone.
		} else {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, "{}")
		}
	})
}
