package logging

import (
	"fmt"
	"io"
	"log/syslog"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Open returns a writer for a log_file option: a path, or a syslog address such as
// file:///dev/log/LOG_DAEMON or udp://loghost:514. The writer is not safe for concurrent use.
func Open(destination string) (io.WriteCloser, error) {
	if IsSyslog(destination) {
		return dialSyslog(destination)
	}
	// The directories may be above those of a daemon that is about to become another user.
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return nil, err
	}
	file := &watchedFile{path: destination}
	if err := file.reopen(); err != nil {
		return nil, err
	}
	return file, nil
}

// IsSyslog reports whether a log_file option names a syslog address and not a file.
func IsSyslog(destination string) bool {
	scheme, _, found := strings.Cut(destination, "://")
	return found && slices.Contains([]string{"file", "udp", "tcp"}, scheme)
}

// watchedFile starts a new file when logrotate has moved the old one away.
type watchedFile struct {
	path   string
	file   *os.File
	opened os.FileInfo
}

func (w *watchedFile) reopen() error {
	file, err := os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	if w.file != nil {
		w.file.Close()
	}
	w.file = file
	w.opened, err = file.Stat()
	return err
}

func (w *watchedFile) Write(line []byte) (int, error) {
	if current, err := os.Stat(w.path); err != nil || !os.SameFile(current, w.opened) {
		_ = w.reopen() // on failure the line still reaches the old file
	}
	return w.file.Write(line)
}

func (w *watchedFile) Close() error { return w.file.Close() }

// facilities is in the order of syslog's facility numbers.
var facilities = []string{
	"LOG_KERN", "LOG_USER", "LOG_MAIL", "LOG_DAEMON", "LOG_AUTH", "LOG_SYSLOG", "LOG_LPR", "LOG_NEWS",
	"LOG_UUCP", "LOG_CRON", "LOG_AUTHPRIV", "LOG_FTP", "LOG_NTP", "LOG_SECURITY", "LOG_CONSOLE", "LOG_SOLCRON",
	"LOG_LOCAL0", "LOG_LOCAL1", "LOG_LOCAL2", "LOG_LOCAL3", "LOG_LOCAL4", "LOG_LOCAL5", "LOG_LOCAL6", "LOG_LOCAL7",
}

func dialSyslog(destination string) (io.WriteCloser, error) {
	address, err := url.Parse(destination)
	if err != nil {
		return nil, err
	}
	facility, socket := syslog.LOG_USER, address.Path
	if last := strings.ToUpper(path.Base(address.Path)); strings.HasPrefix(last, "LOG_") {
		number := slices.Index(facilities, last)
		if number < 0 {
			return nil, fmt.Errorf("%s is not a syslog facility", last)
		}
		facility, socket = syslog.Priority(number<<3), path.Dir(address.Path)
	}
	network, peer := address.Scheme, address.Host
	switch {
	case network == "file":
		network, peer = "unixgram", socket
	case address.Port() == "":
		peer += ":514"
	}
	return syslog.Dial(network, peer, facility|syslog.LOG_NOTICE, "salt")
}
