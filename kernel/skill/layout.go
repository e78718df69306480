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
	case path.Ext(name) == ".md" && slices.Contains(strings.Split(path.Dir(name), "/"), "agents"):
		return Agent
	}
	return ""
}

const skillFile = "SKILL.md"

// layout says what each file of a tree is, by its name alone.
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
		case typ == Skill, typ == Agent && !inSkill:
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

// Wanted returns the names of the files that an item could include.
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
