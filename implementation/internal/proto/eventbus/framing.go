package eventbus

import (
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Framing is how events are laid out for a listener. Salt 3006.26 and its successors in that line read a four-byte
// length before each event, and wait for ever without one. All other releases fail on the length. Ours read either.
type Framing string

// The values of the option ipc_framing. The empty one means Auto.
const (
	// Auto gives each listener what the Salt that its process runs expects.
	Auto     Framing = "auto"
	Plain    Framing = "plain"
	Prefixed Framing = "prefixed"
)

// maxSourceBytes bounds what is read of a script or of a file of Salt's.
const maxSourceBytes = 256 << 10

// wantsPrefix reports whether a listener needs the length. A listener says nothing, so Auto looks at its process.
func (f Framing) wantsPrefix(listener net.Conn) bool {
	if f == Plain || f == Prefixed {
		return f == Prefixed
	}
	var clues []string
	if pid := peerPID(listener); pid > 0 {
		process := "/proc/" + strconv.Itoa(pid)
		if isOurProgram(process) {
			return false
		}
		clues = pathsOf(process)
	}
	// Another language's program, or one that we may not inspect, was written for the Salt that is installed.
	installed, _ := exec.LookPath("salt")
	for _, clue := range append(clues, installed, "/opt/saltstack/salt/bin/python3", "/usr/bin/python3") {
		if dir := findSalt(clue); dir != "" {
			return bytes.Contains(readStart(dir+"/transport/frame.py"), []byte(`struct.pack(">I"`)) &&
				bytes.Contains(readStart(dir+"/utils/event.py"), []byte("IPCMessageSubscriber"))
		}
	}
	return false
}

func peerPID(conn net.Conn) (pid int) {
	if socket, ok := conn.(*net.UnixConn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { // fails only once closed
				if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
					pid = int(peer.Pid)
				}
			})
		}
	}
	return pid
}

func isOurProgram(process string) bool {
	theirs, err := os.Stat(process + "/exe")
	ours, ourErr := os.Stat("/proc/self/exe")
	return err == nil && ourErr == nil && os.SameFile(theirs, ours)
}

// pathsOf lists the files and folders near which a process may have found Salt, roughly in Python's order.
func pathsOf(process string) (paths []string) {
	words := strings.FieldsFunc(string(readStart(process+"/cmdline")), func(r rune) bool { return r == 0 || r == ' ' })
	if len(words) == 0 {
		return nil
	}
	cwd, _ := os.Readlink(process + "/cwd")
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(cwd, path)
	}
	// A launcher, or the code after -c, may put a checkout of Salt on sys.path.
	code := strings.Join(words[1:], " ")
	folder := cwd
	if at := slices.IndexFunc(words[1:], func(word string) bool { return word[0] != '-' }); at >= 0 && words[at] != "-c" && words[at] != "-m" {
		script := absolute(words[1+at])
		code, folder = string(readStart(script)), filepath.Dir(script)
	}
	paths = append(quotedPaths(code), folder)
	for variable := range strings.SplitSeq(string(readStart(process+"/environ")), "\x00") {
		if list, ok := strings.CutPrefix(variable, "PYTHONPATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				paths = append(paths, absolute(dir))
			}
		}
	}
	// In a virtual environment only the command line names the environment's own interpreter.
	program, _ := os.Readlink(process + "/exe")
	return append(paths, absolute(words[0]), program)
}

func quotedPaths(code string) (paths []string) {
	const most = 32
	for part := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '"' || r == '\'' || r == '\n' }) {
		if len(part) > 1 && part[0] == '/' && len(paths) < most {
			paths = append(paths, part)
		}
	}
	return paths
}

// findSalt returns the package salt that lies in a folder, or that belongs to a program in PREFIX or PREFIX/bin.
func findSalt(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	folders := []string{path}
	resolved, _ := filepath.EvalSymlinks(path)
	for _, program := range []string{path, resolved} {
		if info, err := os.Stat(program); err == nil && info.Mode().IsRegular() {
			folders = slices.Concat(folders, packageFolders(filepath.Dir(program)), packageFolders(filepath.Dir(filepath.Dir(program))))
		}
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, "salt/transport/frame.py")); err == nil {
			return filepath.Join(folder, "salt")
		}
	}
	return ""
}

// searched holds recent answers of packageFolders, since a client may listen anew for each job, and events wait meanwhile.
var searched sync.Map

const searchLife = 5 * time.Second

// packageFolders lists where a Python under prefix keeps packages, with the checkouts that are installed as editable.
func packageFolders(prefix string) []string {
	if folders, known := searched.Load(prefix); known {
		return folders.([]string)
	}
	folders := searchPackageFolders(prefix)
	searched.Store(prefix, folders)
	time.AfterFunc(searchLife, func() { searched.Delete(prefix) })
	return folders
}

func searchPackageFolders(prefix string) (folders []string) {
	for _, pattern := range []string{"local/lib/python3*/*-packages", "lib/python3*/*-packages", "lib64/python3*/*-packages"} {
		matches, _ := filepath.Glob(filepath.Join(prefix, pattern)) // the patterns are well formed
		for _, folder := range matches {
			folders = append(folders, folder)
			links, _ := filepath.Glob(filepath.Join(folder, "*.pth"))
			for _, link := range links {
				folders = append(folders, quotedPaths(string(readStart(link)))...)
			}
		}
	}
	return folders
}

// readStart returns the start of a regular file, and nothing of any other.
func readStart(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, maxSourceBytes))
	return start
}
