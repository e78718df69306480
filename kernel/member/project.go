package member

import (
	"cmp"
	"strings"
	"unicode"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Clone identifies a member's checkout: by its remote, or without one by its folder's name.
type Clone struct {
	Name   string `json:"name"`
	Remote string `json:"remote,omitzero"` // a fingerprint
}

// Alias assigns the clones that have a name or a remote fingerprint to a project.
type Alias struct {
	Clone   string `json:"clone"`
	Project string `json:"project"`
}

// AdminBodyAccess is the setting that lets admins read every body in the log.
const AdminBodyAccess = "admin_body_access"

// Setting is an option of the whole hub.
type Setting struct {
	Name string `json:"name"`
	On   bool   `json:"on"`
}

var (
	aliases  = state.Table[Alias]{Name: "aliases"}
	settings = state.Table[bool]{Name: "settings"}
	// projectsByClone maps a clone's name to the project of the first clone that joined with it.
	projectsByClone = state.Table[string]{Name: "projects"}

	projectEvent = state.Type[Alias]{Name: "project.joined", Reduce: func(v state.View, _ *chain.Event, p Alias) { projectsByClone.Put(v, p.Clone, p.Project) }}
	aliasEvent   = state.Type[Alias]{Name: "project.alias_set", Reduce: func(v state.View, _ *chain.Event, p Alias) { aliases.Put(v, p.Clone, p) }}
	settingEvent = state.Type[Setting]{Name: "hub.setting_changed", Reduce: func(v state.View, _ *chain.Event, p Setting) { settings.Put(v, p.Name, p.On) }}
)

func checkLabels(labels ...string) error {
	for _, label := range labels {
		if label == "" || len(label) > 255 || strings.ContainsFunc(label, unicode.IsControl) {
			return fault.Invalid("Use another name.", "a project's or clone's name has 1 to 255 bytes and no control characters")
		}
	}
	return nil
}

// project returns the project that a clone belongs to: its alias, or else its remote
// or its name. That is never empty, since the empty name is the hub's own scope.
func (c Clone) project(tx *state.Tx) (string, error) {
	own := cmp.Or(c.Remote, c.Name)
	if err := checkLabels(c.Name, own); err != nil {
		return "", err
	}
	for _, clone := range []string{own, c.Name} {
		if alias, found := aliases.Get(tx.Global(), clone); found {
			return alias.Project, nil
		}
	}
	return own, nil
}

// RegisterClone records which project a clone's name stands for, so that an alias can name the project by it.
func RegisterClone(tx *state.Tx, cloneName string) error {
	if err := checkLabels(cloneName); err != nil {
		return err
	}
	if _, found := projectsByClone.Get(tx.Global(), cloneName); !found {
		projectEvent.Emit(tx.Global(), Alias{cloneName, tx.Actor.Project}, state.About{Readers: []string{tx.Actor.Member}})
	}
	return nil
}

// SetAlias maps a clone to a project, which may be given by another clone's name.
func SetAlias(tx *state.Tx, alias Alias) (Alias, error) {
	if err := cmp.Or(requireAdmin(tx), checkLabels(alias.Clone, alias.Project)); err != nil {
		return Alias{}, err
	}
	if other, found := aliases.Get(tx.Global(), alias.Project); found && other.Clone != alias.Clone {
		alias.Project = other.Project
	} else if project, found := projectsByClone.Get(tx.Global(), alias.Project); found {
		alias.Project = project
	}
	aliasEvent.Emit(tx.Global(), alias, state.About{})
	return alias, nil
}

// Aliases returns every alias, by clone.
func Aliases(tx *state.Tx) []Alias {
	var all []Alias
	for _, alias := range aliases.All(tx.Global(), state.Range{}) {
		all = append(all, alias)
	}
	return all
}

// Set changes a setting. Every member can see that in the log.
func Set(tx *state.Tx, s Setting) (Setting, error) {
	if err := requireAdmin(tx); err != nil {
		return s, err
	}
	if s.Name != AdminBodyAccess {
		return s, fault.New(fault.InvalidArgument, "there is no setting %q", s.Name).WithHint("The one setting is %s.", AdminBodyAccess)
	}
	settingEvent.Emit(tx.Global(), s, state.About{})
	return s, nil
}

// AdminsReadBodies reports whether admins may read bodies.
func AdminsReadBodies(tx *state.Tx) bool {
	on, _ := settings.Get(tx.Global(), AdminBodyAccess)
	return on
}
