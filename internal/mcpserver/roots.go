package mcpserver

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"ledger-mcp/internal/verb"
)

// needsRoots reports whether a call depends on the folders that the client has
// open: because nothing else gives a project, or because the tool uses the work
// tree, and a client may move to another without saying so.
func (fe *frontEnd) needsRoots(tool verb.AnyTool) bool {
	switch {
	case fe.runner.Config.Root != "":
		return false
	case fe.runner.InProject():
		return tool.Traits().Has(verb.UsesTree)
	}
	return !fe.rootsAnswered.Load()
}

// currentRoot returns the folder that the client works in, or "" if it lists
// none. That is its first root, unless the server's own is among the others.
// A server with no project takes it for one.
func (fe *frontEnd) currentRoot(list *mcp.ListRootsResult) string {
	defer fe.rootsAnswered.Store(true)
	if list == nil || len(list.Roots) == 0 {
		return ""
	}
	first := folderOf(list.Roots[0].URI)
	own, err := fe.runner.Project()
	if err != nil {
		if first != "" {
			fe.runner.Adopt(first)
		}
		return ""
	}
	if slices.ContainsFunc(list.Roots[1:], func(root mcp.Root) bool { return filepath.Clean(folderOf(root.URI)) == own.Root }) {
		return own.Root
	}
	return first
}

// folderOf returns the path in a file: URI, or "" for any other.
func folderOf(uri string) string {
	root, err := url.Parse(uri)
	if err != nil || root.Scheme != "file" || root.Path == "" {
		return ""
	}
	dir := filepath.FromSlash(root.Path)
	if drive := strings.TrimPrefix(dir, `\`); filepath.VolumeName(drive) != "" {
		dir = drive
	}
	return dir
}
