package clients

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ledger-mcp/kernel/wake"
)

// A hookDoc is a parsed file of hooks. Its section has a list for each event.
type hookDoc struct {
	jsonDoc
	hookStyle
	style style
}

// A handler is a command that the file has for an event.
type handler struct {
	hook
	object *hujson.Object
	// It is element index of list, which is in element groupIndex of groups. In a flat file the two lists are one.
	groups, list      *hujson.Array
	groupIndex, index int
}

// literal returns a member's value, or an empty string if it has none that is plain.
func literal(object *hujson.Object, name string) hujson.Literal {
	if value := member(object, name); value != nil {
		if plain, ok := value.Value.(hujson.Literal); ok {
			return plain
		}
	}
	return hujson.String("")
}

// arrayAt returns a member's value, or nil if that is no array.
func arrayAt(object *hujson.Object, name string) *hujson.Array {
	if value := member(object, name); value != nil {
		array, _ := value.Value.(*hujson.Array)
		return array
	}
	return nil
}

// objects returns the elements of an array, with nil for each that is no object.
func objects(array *hujson.Array) (all []*hujson.Object) {
	if array == nil {
		return nil
	}
	for _, element := range array.Elements {
		object, _ := element.Value.(*hujson.Object)
		all = append(all, object)
	}
	return all
}

// handlers returns all that the file has, in order. It passes over what has another shape.
func (d *hookDoc) handlers() (all []handler) {
	if d.section == nil {
		return nil
	}
	for _, m := range d.section.Members {
		groups, _ := m.Value.Value.(*hujson.Array)
		for g, group := range objects(groups) {
			if group == nil {
				continue
			}
			add := func(object *hujson.Object, list *hujson.Array, i int) {
				command := literal(object, "command").String()
				h := hook{nameOf(m), literal(group, "matcher").String(), command, slices.Contains(strings.Fields(command), "--wait")}
				all = append(all, handler{h, object, groups, list, g, i})
			}
			if d.flat {
				add(group, groups, g)
			}
			list := arrayAt(group, "hooks")
			for i, object := range objects(list) {
				if object != nil {
					add(object, list, i)
				}
			}
		}
	}
	return all
}

// keepOnly makes wanted the only installed hooks. One that is there stays in its
// place and keeps its other keys: Codex trusts hooks by their place.
func (d *hookDoc) keepOnly(c Client, wanted []hook) (changed bool, _ error) {
	missing := slices.Clone(wanted)
	// take reports whether h stands for a hook that is still missing, which it then no longer is.
	take := func(h handler) (w hook, found bool) {
		i := slices.IndexFunc(missing, func(w hook) bool { return w.event == h.event && w.waits == h.waits })
		if i < 0 {
			return w, false
		}
		w = missing[i]
		missing = slices.Delete(missing, i, i+1)
		return w, true
	}
	handlers := d.handlers()
	for _, h := range handlers {
		if !c.isInstalled(h.command) && c.runsOurHook(h.command) {
			take(h)
		}
	}
	for _, h := range slices.Backward(handlers) { // so that removing one leaves the places of the rest
		if !c.isInstalled(h.command) {
			continue
		}
		if w, found := take(h); !found {
			d.remove(h)
			changed = true
		} else if w.command != h.command {
			member(h.object, "command").Value, changed = jsonString(w.command), true
		}
	}
	for _, w := range missing {
		if err := d.add(w); err != nil {
			return false, err
		}
	}
	return changed || len(missing) > 0, nil
}

// remove takes a handler out, and with it each list or object that this leaves empty.
func (d *hookDoc) remove(h handler) {
	removeElement(h.list, h.index)
	if h.list != h.groups && len(h.list.Elements) == 0 {
		removeElement(h.groups, h.groupIndex)
	}
	if len(h.groups.Elements) == 0 {
		removeMember(d.section, slices.IndexFunc(d.section.Members, func(m hujson.ObjectMember) bool { return m.Value.Value == hujson.ValueTrimmed(h.groups) }))
	}
	if len(d.section.Members) == 0 {
		d.removeSection()
	}
}

// Time limits, in seconds. A hook ends by itself well within its own, and a waiter lasts over a long weekend.
const hookTimeout, waiterTimeout = 15, 7 * 24 * 60 * 60

func (d *hookDoc) add(h hook) error {
	s := d.style
	if d.flat && member(d.top, "version") == nil {
		s.set(d.top, 1, "version", hujson.Int(1))
	}
	if d.section == nil {
		d.section = &hujson.Object{}
		s.set(d.top, 1, "hooks", d.section)
	}
	if old := member(d.section, h.event); old == nil || old.Value.Kind() == 'n' {
		s.set(d.section, 2, h.event, &hujson.Array{})
	}
	groups := arrayAt(d.section, h.event)
	if groups == nil {
		return fmt.Errorf("the hooks for %s are not a list", h.event)
	}
	group := &hujson.Object{}
	s.push(groups, 3, group)
	if h.matcher != "" {
		s.set(group, 4, "matcher", jsonString(h.matcher))
	}
	object, depth := group, 4
	if !d.flat {
		list := &hujson.Array{}
		object, depth = &hujson.Object{}, 6
		s.set(group, 4, "hooks", list)
		s.push(list, 5, object)
		s.set(object, depth, "type", hujson.String("command"))
	}
	s.set(object, depth, "command", jsonString(h.command))
	if d.flat && h.event == d.stop {
		s.set(object, depth, "loop_limit", hujson.Int(wake.MaxWakes+1)) // so that our own cap comes first, and asks
	}
	if !h.waits {
		s.set(object, depth, "timeout", hujson.Int(int64(hookTimeout*d.second)))
		return nil
	}
	s.set(object, depth, "timeout", hujson.Int(waiterTimeout))
	s.set(object, depth, "asyncRewake", hujson.Bool(true))
	s.set(object, depth, "rewakeSummary", hujson.String("News from ledger-mcp"))
	s.set(object, depth, "rewakeMessage", hujson.String("News:"))
	return nil
}

// editArray edits an array as an object whose members have no names, since both lay out their lines alike.
func editArray(array *hujson.Array, edit func(*hujson.Object)) {
	object := &hujson.Object{AfterExtra: array.AfterExtra}
	for _, element := range array.Elements {
		object.Members = append(object.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: element.BeforeExtra, Value: hujson.String("")}, Value: element})
	}
	edit(object)
	array.Elements, array.AfterExtra = nil, object.AfterExtra
	for _, m := range object.Members {
		m.Value.BeforeExtra = m.Name.BeforeExtra
		array.Elements = append(array.Elements, m.Value)
	}
}

// push appends a value to an array whose elements lie at depth.
func (s style) push(array *hujson.Array, depth int, value hujson.ValueTrimmed) {
	editArray(array, func(object *hujson.Object) { s.set(object, depth, "new", value) })
}

func removeElement(array *hujson.Array, i int) {
	editArray(array, func(object *hujson.Object) { removeMember(object, i) })
}
