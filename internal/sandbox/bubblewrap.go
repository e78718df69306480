package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// mounted is where bubblewrap shows a job its folders, so that it learns nothing of where they are.
const mounted Folders = "/check"

// isolation gives a job its own namespaces, all but the network's. When the
// first process of a PID namespace dies, the kernel kills the others.
var isolation = []string{"--unshare-all", "--share-net", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"}

// firstProcess starts the job, reaps its orphans and prints nothing. Bubblewrap's own first process asks to die
// with its parent only after it has started the job, so an early kill could leave both running.
var firstProcess = []string{"/bin/sh", "-c", `exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit $?`, "sh"}

// bubblewrapArgs builds the job's file system up from an empty one.
func bubblewrapArgs(job Job, h host) []string {
	args := slices.Concat(isolation, []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"})
	for _, dir := range systemFolders {
		if target := resolve(dir); target != "" && target != dir && filepath.Dir(dir) == "/" {
			args = append(args, "--symlink", target, dir) // as /bin leads to /usr/bin
		}
	}
	empty := []string{"/"}
	for _, r := range h.rules() {
		switch {
		case r.access == read:
			args = append(args, "--ro-bind", r.path, r.path)
		case isFolder(r.path):
			args, empty = append(args, "--tmpfs", r.path), append(empty, r.path)
		default:
			args = append(args, "--ro-bind", os.DevNull, r.path)
		}
	}
	// Each is a mount of its own, so that the job cannot put a link in its place.
	f := job.Folders
	args = append(args, "--bind", f.Work(), mounted.Work(), "--bind", f.Cache(), mounted.Cache(), "--bind", f.Home(), mounted.Home())
	for _, dir := range empty {
		args = append(args, "--remount-ro", dir)
	}
	return slices.Concat(args, []string{"--chdir", mounted.Work(), "--"}, firstProcess, job.Args)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
