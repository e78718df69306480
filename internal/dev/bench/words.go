package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
)

var vocabulary = strings.Fields(`the a of to and in is for when after test error file request cache retry build
	handler config client server query index timeout branch commit parser schema worker queue lock buffer
	socket header route migration fixture module package import release deploy metric trace panic leak race
	fails passes returns reads writes drops skips blocks waits closes opens renames splits merges checks
	stale empty slow flaky missing duplicate partial nested remote local shared broken unused optional
	invoice order payment account profile upload thumbnail webhook schedule report export locale currency
	address cursor page filter column table shard replica snapshot backup restore quota limit budget
	encoder decoder reader writer stream channel mutex pointer slice struct method callback promise
	layout button dialog toolbar sidebar tooltip theme keyboard focus scroll render paint resize
	before while because unless twice never always only still again probably reproduces regression`)

// words makes inputs. Their words are as unevenly common as those of real text, with a long tail of names.
type words struct {
	*rand.Rand
	zipf *rand.Zipf
}

// words returns a source that depends on the seed and purpose alone, not on which rows ran before.
func (s *scene) words(purpose ...any) words {
	r := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, s.seed, purpose))))
	return words{r, rand.NewZipf(r, 1.1, 4, uint64(len(vocabulary)-1))}
}

func (w words) pick(from ...string) string { return from[w.IntN(len(from))] }

// around returns a number from half of n to one and a half times n.
func (w words) around(n int) int { return max(1, n/2+w.IntN(n+1)) }

// name returns an identifier such as retryBudget.
func (w words) name() string {
	second := w.pick(vocabulary...)
	return w.pick(vocabulary...) + strings.ToUpper(second[:1]) + second[1:]
}

func (w words) path() string {
	return fmt.Sprintf("src/%s/%s_%d.go", w.pick(vocabulary[10:]...), w.pick(vocabulary[10:]...), w.Uint32())
}

// text returns a sentence of about n words.
func (w words) text(n int) string {
	all := make([]string, max(3, w.around(n)))
	for i := range all {
		all[i] = vocabulary[w.zipf.Uint64()]
		if w.IntN(12) == 0 {
			all[i] = w.name()
		}
	}
	return strings.Join(all, " ") + "."
}

func (w words) title() string { return w.text(6) + " (" + w.name() + ")" }

// term returns one of the longer words of a text's first sentence.
func (w words) term(text string) string {
	sentence, _, _ := strings.Cut(text, ".")
	all := strings.Fields(sentence)
	term := w.pick(all...)
	for try := 0; try < 20 && len(term) < 5; try++ {
		term = w.pick(all...)
	}
	return term
}

// rare returns the name in the title that a text holds. Few other texts have it.
func (words) rare(text string) string {
	return text[strings.IndexByte(text, '(')+1 : strings.IndexByte(text, ')')]
}

// list returns n results of item.
func list[T any](n int, item func() T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = item()
	}
	return all
}

// line returns a line of code, of about 40 bytes.
func (w words) line() string {
	switch w.IntN(4) {
	case 0:
		return "\t// " + w.text(7) + "\n"
	case 1:
		return fmt.Sprintf("\tif %s > %d {\n", w.name(), w.IntN(5000))
	case 2:
		return fmt.Sprintf("\treturn errors.New(%q)\n", w.text(4))
	}
	return fmt.Sprintf("\t%s := %s(ctx, %s)\n", w.name(), w.name(), w.name())
}

func (w words) code(lines int) string { return strings.Join(list(lines, w.line), "") }

// A change is a diff, with the files that it touches as they are before and after.
type change struct {
	diff          string
	files         []string
	before, after map[string]string
}

// change returns edits to files of up to 40 hunks, whose diff has at least size bytes.
func (w words) change(size int) change {
	c := change{before: map[string]string{}, after: map[string]string{}}
	var diff strings.Builder
	marked := func(mark, code string) string {
		return mark + strings.ReplaceAll(strings.TrimSuffix(code, "\n"), "\n", "\n"+mark) + "\n"
	}
	for diff.Len() < size {
		file, oldAt, newAt := w.path(), 1, 1
		fmt.Fprintf(&diff, "diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n", file)
		for hunks := 1 + w.IntN(40); hunks > 0 && (oldAt == 1 || diff.Len() < size); hunks-- {
			removed, added, skipped := w.around(4), w.around(8), w.around(10)
			above, old, fresh, below, gap := w.code(3), w.code(removed), w.code(added), w.code(3), w.code(skipped)
			fmt.Fprintf(&diff, "@@ -%d,%d +%d,%d @@\n", oldAt, removed+6, newAt, added+6)
			diff.WriteString(marked(" ", above) + marked("-", old) + marked("+", fresh) + marked(" ", below))
			c.before[file] += above + old + below + gap
			c.after[file] += above + fresh + below + gap
			oldAt, newAt = oldAt+removed+6+skipped, newAt+added+6+skipped
		}
		c.files = append(c.files, file)
	}
	c.diff = diff.String()
	return c
}
