package mcpserver

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// needsRoots reports whether the client must be asked for its roots, because
// nothing else gives a project. If responses hold its answer, the first root becomes the project.
func (fe *frontEnd) needsRoots(responses mcp.InputResponses) bool {
	if fe.rootsAnswered.Load() || fe.runner.Config.Root != "" || fe.runner.InProject() {
		return false
	}
	if _, given := responses[inputRoots]; !given {
		return true
	}
	if list := server.RootsResponse(responses, inputRoots); list != nil && len(list.Roots) > 0 {
		if dir, ok := folderOf(list.Roots[0].URI); ok {
			fe.runner.Adopt(dir)
		}
	}
	fe.rootsAnswered.Store(true)
	return false
}

// folderOf returns the path in a file: URI.
func folderOf(uri string) (dir string, ok bool) {
	root, err := url.Parse(uri)
	if err != nil || root.Scheme != "file" || root.Path == "" {
		return "", false
	}
	dir = filepath.FromSlash(root.Path)
	if drive := strings.TrimPrefix(dir, `\`); filepath.VolumeName(drive) != "" {
		dir = drive
	}
	return dir, true
}
