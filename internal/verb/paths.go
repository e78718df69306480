package verb

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/paths"
)

// Path returns the place of a file or folder that may lie anywhere.
func (c *Call) Path(name string) string {
	if c.Dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}

// ProjectPath returns the clean name of a file inside the project, which the
// argument gives by a path from the project's root or by an absolute one.
func (c *Call) ProjectPath(argument, name string) (string, error) {
	project, err := c.Project()
	if err != nil {
		return "", err
	}
	if inside, err := filepath.Rel(project.Root, name); err == nil && filepath.IsLocal(inside) {
		name = inside
	}
	if name, err = paths.Clean(filepath.ToSlash(name)); err != nil {
		return "", fmt.Errorf("%s: %w", argument, err)
	}
	return name, nil
}

// ReadProjectFile returns the content of the file that [Call.ProjectPath] names.
func (c *Call) ReadProjectFile(argument, name string) ([]byte, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	if name, err = c.ProjectPath(argument, name); err != nil {
		return nil, err
	}
	files, err := tree.Open(project.Root)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	data, err := files.Read(name, paste.MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "%s: there is no file %q", argument, name).WithHint("Give its path from the project's root.")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", argument, err)
	}
	return data, nil
}

// ReadProjectText is [Call.ReadProjectFile] for text, in whichever encoding it was saved.
func (c *Call) ReadProjectText(argument, name string) (string, error) {
	data, err := c.ReadProjectFile(argument, name)
	if err == nil {
		data, err = paste.Text(data)
	}
	return string(data), err
}
