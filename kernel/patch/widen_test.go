package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"ledger-mcp/kernel/patch"
)

func TestWiden(t *testing.T) {
	const twin = "a\nb\nc\n"
	for name, c := range map[string]struct{ before, hunks, want string }{
		"unique already": {"0\n" + twin, "@@ -2,3 +2,3 @@\n a\n-b\n+B\n c\n", ""},
		"old side repeats": {
			twin + "1\n2\n3\n4\n" + twin, "@@ -1,3 +1,3 @@ heading\n a\n-b\n+B\n c\n",
			"@@ -1,4 +1,4 @@ heading\n a\n-b\n+B\n c\n 1\n",
		},
		"new side is there already": {
			"a\nB\nc\n1\n2\n3\n4\n" + twin + "end", "@@ -8,3 +8,3 @@\n a\n-b\n+B\n c\n",
			"@@ -7,5 +7,5 @@\n 4\n a\n-b\n+B\n c\n end\n" + noNewline,
		},
		"only the changed line is unique": {
			"1\na\nx\nc\n2\n" + twin + "3\n4\n", "@@ -6,3 +6,3 @@\n a\n-b\n+B\n c\n",
			"@@ -5,5 +5,5 @@\n 2\n a\n-b\n+B\n c\n 3\n",
		},
		"hunks come to touch": {
			twin + "1\n" + twin, "@@ -1,3 +1,4 @@\n a\n-b\n+B\n+B\n c\n@@ -5,3 +6,2 @@\n a\n-b\n c\n",
			"@@ -1,7 +1,7 @@\n a\n-b\n+B\n+B\n c\n 1\n a\n-b\n c\n",
		},
	} {
		if c.want == "" {
			c.want = c.hunks
		}
		got, err := patch.Widen(headF+c.hunks, c.before)
		if err != nil || got != headF+c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		after, err := apply(t, got, files{"f": "moved\n" + c.before})
		if err != nil || after == nil {
			t.Fatalf("%s: it does not land on a file that has moved: %v", name, err)
		}
		if again, err := apply(t, got, after); err != nil || again != nil {
			t.Errorf("%s: a second time gives %q, %v", name, again, err)
		}
	}
}

// A file of blocks that only their names tell apart, with a change in every tenth.
func twinBlocks(blocks int) (diff, content string) {
	var hunks, text strings.Builder
	for i := range blocks {
		fmt.Fprintf(&text, "name %d\n1\n2\n3\n4\nold\n5\n6\n7\n8\n", i)
		if i%10 == 0 {
			fmt.Fprintf(&hunks, "@@ -%d,7 +%[1]d,7 @@\n 2\n 3\n 4\n-old\n+new\n 5\n 6\n 7\n", 10*i+3)
		}
	}
	return headF + hunks.String(), text.String()
}

func TestWideningGoesAsFarAsItMust(t *testing.T) {
	before := "top\n" + strings.Repeat("a\n", 1000)
	got, err := patch.Widen(headF+"@@ -500,3 +500,3 @@\n a\n-a\n+b\n a\n", before)
	if err != nil {
		t.Fatal(err)
	}
	after, err := apply(t, got, files{"f": "moved\n" + before})
	if want := "moved\ntop\n" + strings.Repeat("a\n", 499) + "b\n" + strings.Repeat("a\n", 500); err != nil || after["f"] != want {
		t.Errorf("it lands elsewhere, or not at all: %v", err)
	}
}

func TestWideningAddsLittleToALargeDiff(t *testing.T) {
	diff, content := twinBlocks(20_000)
	got, err := patch.Widen(diff, content)
	if err != nil || len(got) > 2*len(diff) {
		t.Fatalf("%d bytes became %d: %v", len(diff), len(got), err)
	}
	if after, err := apply(t, got, files{"f": "moved\n" + content}); err != nil || strings.Count(after["f"], "new\n") != 2000 {
		t.Errorf("it does not land: %v", err)
	}
}

func BenchmarkWiden(b *testing.B) {
	for _, blocks := range []int{10_000, 100_000} {
		diff, content := twinBlocks(blocks)
		b.Run(fmt.Sprint(blocks), func(b *testing.B) {
			for b.Loop() {
				if _, err := patch.Widen(diff, content); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
