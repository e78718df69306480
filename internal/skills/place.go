package skills

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/clients"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/skill"
)

func folderOf(c clients.Client, typ skill.Type, scope clients.Scope) (string, error) {
	if typ == skill.Agent {
		return c.AgentDir(scope)
	}
	return c.SkillDir(scope)
}

// targets returns the folders in scope that get the item, each once: those of the clients
// that suit it, and those that have a copy already. It also returns the folders where
// a copy does harm: their client refuses the file, or would find the skill twice.
func targets(it verified, scope clients.Scope, receipts []Receipt) (dirs, harmful []string, err error) {
	for _, r := range receipts {
		if r.Name == it.Name && r.Type == it.Type && r.Project == scope.Project && r.present() {
			dirs = append(dirs, r.Dir)
		}
	}
	alsoRead := map[string]string{} // by a client's own folder; "" if it reads no other
	for _, c := range clients.Present(scope) {
		refused := it.Type == skill.Agent && c.Name == "gemini" && !slices.Contains(it.Clients, c.Name)
		own, err := folderOf(c, it.Type, scope)
		if err != nil {
			return nil, nil, err
		} else if own == "" || !refused && !slices.Contains(it.Clients, c.Name) {
			continue
		}
		dir, err := scope.Resolve(own)
		switch _, linked := alsoRead[dir]; {
		case linked: // to the folder of an earlier client, which decides
			continue
		case refused:
			harmful = append(harmful, dir)
			continue
		case err != nil:
			return nil, nil, err
		}
		dirs, alsoRead[dir] = append(dirs, dir), ""
		if it.Type == skill.Skill && c.Name != "claude" { // all others read .agents beside their own folder
			alsoRead[dir], _ = scope.Resolve(filepath.Join(own, "..", "..", ".agents", "skills")) // if it cannot be used, it gets no copy
		}
	}
	for dir, shared := range alsoRead {
		if shared != dir && slices.Contains(dirs, shared) {
			harmful = append(harmful, dir)
		}
	}
	slices.Sort(dirs)
	dirs = slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return slices.Contains(harmful, dir) })
	if len(dirs) == 0 {
		return nil, nil, fault.New(clients.NoClient, "%s works in %s, and this machine has none of them", it.Name, strings.Join(it.Clients, ", ")).
			WithHint("Install one of those clients and start it once.")
	}
	return dirs, harmful, nil
}

// checkName refuses an item whose name the person uses, in any client and
// either scope: clients read each other's folders, and one scope hides the other.
func (l Library) checkName(it skill.Item, receipts []Receipt) error {
	for _, scope := range slices.Compact([]clients.Scope{{}, {Project: l.Project}}) {
		for _, c := range clients.All() {
			dir, err := folderOf(c, it.Type, scope)
			if err != nil {
				return err
			}
			owners, err := named(dir, it)
			if err != nil {
				return err
			}
			for _, path := range owners {
				if !slices.ContainsFunc(receipts, func(r Receipt) bool { return r.Path() == path }) {
					return fault.New(Exists, "you already have a %s named %s, at %s", it.Type, it.Name, path).
						WithHint("Yours wins, and nothing was installed. Rename or remove it to use the catalogue's.")
				}
			}
		}
	}
	return nil
}

// named returns what in dir has the item's name, as its file name or in its front matter.
func named(dir string, it skill.Item) ([]string, error) {
	if dir == "" {
		return nil, nil
	}
	dir, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	var found []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		name, main := entry.Name(), filepath.Join(path, "SKILL.md")
		if it.Type == skill.Agent {
			name, main = strings.TrimSuffix(strings.TrimSuffix(name, ".md"), ".agent"), path
		}
		if paths.Fold(name) == paths.Fold(it.Name) || strings.EqualFold(declaredName(main), it.Name) {
			found = append(found, path)
		}
	}
	return found, err
}

// declaredName returns the name in a file's front matter. What cannot be read declares none.
func declaredName(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > skill.MaxFile {
		return ""
	}
	data, _ := os.ReadFile(path)
	return skill.NameOf(data)
}
