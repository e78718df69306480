package lock

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestOverlaps(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"src/a.go", "SRC/A.go", true},
		{"caf\u00e9.go", "cafe\u0301.go", true},
		{"src/a.go", "src/a.go.bak", false},
		{"src", "src/new/*.go", true},
		{"src/**", "src2/a.go", false},
		{"src/*", "src/deep/a.go", false},
		{"**/*.go", "README.md", false},
		{"**/*.go", "docs/**", true},
		{"**/*.go", "**/*.md", false},
		{"a*", "*b", true},
		{"src/?.go", "src/ab.go", false},
		{"[a-c].go", "b.go", true},
		{"[!a-c].go", "b.go", false},
		{"[a-m].go", "[k-z].go", true},
		{"[a-c].go", "[x-z].go", false},
		{"app/[id]/page.tsx", "app/[id]/**", true},
		{"app/[id]/page.tsx", "app/about/page.tsx", false},
		{"app/[id]/page.tsx", "app/i/page.tsx", false},
		{"app/[id]/page.tsx", "app/[uid]/page.tsx", false},
		{"app/[id]/page.tsx", "app/[id]", true},
		{"app/[id]/page.tsx", "app/*/page.tsx", true},
		{"app/[id]/page.tsx", "app/????/page.tsx", true},
		{"app/[[...slug]]/a.ts", "app/[[...slug]]", true},
		{"app/[user-id].tsx", "app/u.tsx", false},
		{"app/[id].tsx", "app/[id]*", true},
		{"*.[ch]", "main.c", true},
	} {
		if a, b := parse(c.a), parse(c.b); a.overlaps(b) != c.want || b.overlaps(a) != c.want {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.want)
		}
	}
}

func TestExpand(t *testing.T) {
	got := slices.Compact(slices.Sorted(slices.Values(expand("{x}/{a,b{1,2}}.go", 10))))
	if want := []string{"{x}/a.go", "{x}/b1.go", "{x}/b2.go"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := expand(strings.Repeat("{a,b}", 60), 100); got != nil {
		t.Errorf("expanded past the limit to %d", len(got))
	}
}

// FuzzOverlaps holds that two globs which match the same file overlap.
func FuzzOverlaps(f *testing.F) {
	f.Add("src/*.go", "s?c/[a-c]*", "src/a.go")
	f.Add("*a*", "[^b]a", "aa")
	f.Add("[", "{a,", "[")
	f.Add("**c/**", "**c[/0]*", "c/")
	slashInClass := regexp.MustCompile(`\[[^\]]*/`)
	f.Fuzz(func(t *testing.T, a, b, file string) {
		expand(a, 100)
		overlap := parse(a).overlaps(parse(b))
		if overlap != parse(b).overlaps(parse(a)) {
			t.Fatal("the order matters")
		}
		// The library reads these otherwise, and lets a class match a slash.
		if strings.ContainsFunc(a+b+file, func(r rune) bool { return r == '\\' || r == '!' || r > 0x7f || r >= 'A' && r <= 'Z' }) ||
			strings.Count(a, "/") != strings.Count(file, "/") || strings.Count(b, "/") != strings.Count(file, "/") ||
			slashInClass.MatchString(a) || slashInClass.MatchString(b) ||
			slices.ContainsFunc(append(parse(a), parse(b)...), func(part string) bool { return strings.Contains(part, "[") && !isGlob(part) }) {
			return
		}
		inA, _ := path.Match(a, file)
		if inB, _ := path.Match(b, file); inA && inB && !overlap {
			t.Fatalf("%q and %q both match %q", a, b, file)
		}
	})
}
