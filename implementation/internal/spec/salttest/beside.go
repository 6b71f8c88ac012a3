package salttest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// beside returns another daemon that runs on the master's configuration, and shares its log.
func (s *Master) beside(install Install, tool string) *Daemon {
	d := &Daemon{Install: install, Dir: s.Dir, tool: tool}
	d.stopAtCleanup()
	return d
}

// StartAPI starts saltgo's salt-api with these rest_cherrypy options, in YAML's flow style
// without the braces, and returns it with its address.
func (s *Master) StartAPI(options string) (*Daemon, string) {
	GinkgoHelper()
	port := FreePorts(1)[0]
	s.Write("master.d/api.conf", fmt.Sprintf("rest_cherrypy: {host: 127.0.0.1, port: %d, %s}\napi_pidfile: /api-%[1]d.pid\n", port, options))
	api, address := s.beside(Go(), "salt-api"), fmt.Sprint("127.0.0.1:", port)
	api.Launch()
	api.await(func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return api, address
}

// StartSyndic starts a syndic that puts this master under another, with its key accepted there. It does not wait.
func (s *Master) StartSyndic(install Install, id string, above *Master) *Daemon {
	GinkgoHelper()
	syndic := s.beside(install, "salt-syndic")
	s.Write("master.d/syndic.conf", fmt.Sprintf(
		"syndic_master: 127.0.0.1\nsyndic_master_port: %d\nsyndic_event_forward_timeout: 0.05\n", above.Config.RetPort))
	// Salt's syndic lays the minion's options over the master's, and would subscribe to the publish_port below.
	syndic.configure("minion", "", "id", id, "master", "127.0.0.1", "transport", above.Config.Transport, "acceptance_wait_time", 1,
		"recon_default", 100, "recon_max", 200, "syndic_master_port", above.Config.RetPort, "publish_port", above.Config.PublishPort,
		"syndic_log_file", filepath.Join(s.Dir, "syndic.log"))
	above.Write("pki/minions/"+id, Key().Public().PEM())
	syndic.Launch()
	return syndic
}

// OpenFiles counts the descriptors of the daemon's main process.
func (d *Daemon) OpenFiles() int {
	GinkgoHelper()
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", d.process.Process.Pid))
	Expect(err).NotTo(HaveOccurred())
	return len(entries)
}
