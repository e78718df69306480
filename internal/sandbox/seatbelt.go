package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase denies all but what compilers and test runners need. It opens the
// network by address only, so no Unix socket but the resolver's is in reach, and
// names no service that starts programs or holds passwords. A later rule overrides an earlier one.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny process-info*)
(allow process-info* signal (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.SystemConfiguration.configd"))
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (control-name "com.apple.netsrc") (literal "/private/var/run/mDNSResponder"))
`

// seatbeltArgs returns the arguments of sandbox-exec. Paths go in as parameters, so that none needs quoting.
func seatbeltArgs(job Job, h host) []string {
	var params []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	add := func(format, path string) {
		name := fmt.Sprint("P", len(params)/2)
		params = append(params, "-D", name+"="+path)
		fmt.Fprintf(&profile, format+"\n", `(param "`+name+`")`)
	}
	for _, r := range h.rules() {
		if r.access == read {
			add("(allow file-read* (subpath %s))", r.path)
		} else {
			add("(deny file-read-data file-read-xattr (subpath %s))", r.path)
		}
	}
	for _, dir := range job.Folders.all() {
		add("(allow file-read* file-read-data file-read-xattr file-write* network-bind network-inbound network-outbound (subpath %s))", dir)
		add("(deny file-write-unlink (literal %s))", dir) // or the job could put a link in its place
	}
	return slices.Concat(params, []string{"-p", profile.String(), "--"}, job.Args)
}
