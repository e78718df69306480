package skill

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// typeAt returns the type of the item whose main file could be at name, or "".
func typeAt(name string) Type {
	switch {
	case path.Base(name) == skillFile && path.Dir(name) != "agents":
		return Skill
	case path.Ext(name) == ".md" && (inFolder(name, "agents") || !isOtherKind(name)):
		return Agent
	}
	return ""
}

// inFolder reports whether any folder above name is one of those given.
func inFolder(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(part string) bool { return slices.Contains(folders, part) })
}

// isOtherKind reports whether Markdown is, by its path, one of the other things whose front matter can look like an agent's.
func isOtherKind(name string) bool {
	return strings.EqualFold(path.Base(name), skillFile) || inFolder(name, "commands", "prompts", "workflows", "rules", "hooks") ||
		slices.Contains([]string{".prompt", ".chatmode", ".instructions"}, path.Ext(strings.TrimSuffix(name, ".md")))
}

// isStray reports whether only its front matter could make an agent of the file at name.
func isStray(name string) bool {
	return typeAt(name) == Agent && !inFolder(name, "agents") && !strings.HasSuffix(name, copilotEnding)
}

const skillFile = "SKILL.md"

// layout says what each file of a tree is: by its name, and a stray one by its front matter.
type layout struct {
	mains []string // in the order in which they get a name that several have
	// inFolder has the other files of each skill, by their paths in its folder.
	inFolder map[string][]string
	skipped  []Skip
}

func layoutOf(tree Tree) layout {
	l := layout{inFolder: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		inSkill := l.addToSkills(tree, name)
		switch typ := typeAt(name); {
		case typ == Skill, typ == Agent && !inSkill && (!isStray(name) || describesItself(tree[name])):
			l.mains = append(l.mains, name)
		case inSkill:
		case strings.EqualFold(path.Base(name), skillFile):
			l.skipped = append(l.skipped, Skip{name, "clients look for " + skillFile + ", in capitals"})
		case !tree[name].Regular && mayHoldItems(name):
			l.skipped = append(l.skipped, Skip{name, errLink.Error()})
		}
	}
	slices.SortStableFunc(l.mains, func(a, b string) int {
		return cmp.Or(cmp.Compare(remoteness(a), remoteness(b)), cmp.Compare(typeAt(b), typeAt(a))) // a skill before an agent
	})
	return l
}

// describesItself reports whether a file's front matter has a name and a description, as an agent's must.
func describesItself(file File) bool {
	front, _, _ := split(file.Data)
	return front.text("name") != "" && front.text("description") != ""
}

// addToSkills lists a file under each skill whose folder it lies in, and reports
// whether there is one. A skill at the top does not count: all lies in that.
func (l layout) addToSkills(tree Tree, name string) (inSkill bool) {
	for folder := name; path.Dir(folder) != folder; {
		folder = path.Dir(folder)
		main := path.Join(folder, skillFile)
		if _, found := tree[main]; found && main != name && typeAt(main) == Skill {
			l.inFolder[main] = append(l.inFolder[main], strings.TrimPrefix(name, folder+"/"))
			inSkill = inSkill || folder != "."
		}
	}
	return inSkill
}

// mayHoldItems reports whether a link or a submodule at name could lead to skills or agents.
func mayHoldItems(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "skills" || part == "agents" }) ||
		path.Base(path.Dir(name)) == "plugins"
}

// remoteness is 0 for skills/NAME/SKILL.md and agents/NAME.md, and grows with depth and with hidden folders.
func remoteness(name string) int {
	depth := strings.Count(name, "/")
	if depth == 2 && strings.HasPrefix(name, "skills/") && typeAt(name) == Skill || path.Dir(name) == "agents" {
		return 0
	}
	return 1 + depth + 100*strings.Count("/"+name, "/.")
}

// Wanted returns the names of the files that an item could include, going by names alone.
// An agent may also be any other Markdown that has a line which starts with "name".
func (tree Tree) Wanted() map[string]bool {
	l, wanted := layoutOf(tree), map[string]bool{}
	for _, main := range l.mains {
		wanted[main] = true
		for _, inside := range l.inFolder[main] {
			if isCompanion(inside) {
				wanted[path.Join(path.Dir(main), inside)] = true
			}
		}
	}
	return wanted
}
