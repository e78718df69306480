package verb

import (
	"math"
	"slices"
)

// A Budget is how many bytes of JSON a part of a result may take.
type Budget int

const (
	// PageBudget is what an agent's lists and texts may take together, leaving room for a result's other fields.
	PageBudget Budget = 17_000
	// Unlimited is the budget of a command, which prints all that there is. Spending it measures nothing.
	Unlimited Budget = math.MaxInt
)

// Share returns one nth of b.
func (b Budget) Share(n int) Budget {
	if b == Unlimited {
		return b
	}
	return b / Budget(n)
}

// After returns what is left of b once value is in the result. It is negative if value does not fit.
func After[T any](b Budget, value T) Budget {
	if b == Unlimited {
		return b
	}
	return b - Budget(len(Marshal(value)))
}

// Present shows as many items, from the first, as fit b. It shows at least one, so that paging always moves on.
func Present[T, S any](b Budget, items []T, show func(T) S) []S {
	var page []S
	if b == Unlimited {
		page = slices.Grow(page, len(items))
	}
	for _, item := range items {
		shown := show(item)
		if b != Unlimited && len(items) > 1 {
			b = After(b, shown) - Budget(len(","))
		}
		if b < 0 && len(page) > 0 {
			break
		}
		page = append(page, shown)
	}
	return page
}

// Fit is [Present] for items that are shown as they are.
func Fit[T any](b Budget, items []T) []T {
	return Present(b, items, func(item T) T { return item })
}

// First returns the first limit items, or all if limit is 0.
func First[T any](items []T, limit int) []T {
	if limit == 0 {
		return items
	}
	return items[:min(len(items), limit)]
}

// ShortList is how many items of a list a summary shows.
const ShortList = 8

// Abridge cuts a list to a summary's length unless b is [Unlimited], and says how many items it left out.
func Abridge[T any](b Budget, items []T) (shown []T, omitted int) {
	if b != Unlimited {
		shown = First(items, ShortList)
		return shown, len(items) - len(shown)
	}
	return items, 0
}

// Cut returns the start of text that fits b, ending at a line's end where there
// is one. Pass it text that is already defused, and frame the part that it returns.
func (b Budget) Cut(text string) string {
	if b == Unlimited {
		return text
	}
	lineEnd := 0
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || r == '\n' || r == '\t' || r == '\r':
			b -= 2
		case r < ' ':
			b -= Budget(len(`\u0000`))
		default:
			b -= Budget(len(string(r)))
		}
		if b < 0 && i > 0 {
			if lineEnd > i/2 {
				return text[:lineEnd]
			}
			return text[:i]
		}
		if r == '\n' {
			lineEnd = i + 1
		}
	}
	return text
}

// A List is a part of a result from which [Shrink] may drop rows.
type List struct {
	size     func() int
	dropLast func()
}

// ListOf returns rows as a [List]. Dropped is called for each row that goes.
func ListOf[T any](rows *[]T, dropped func()) List {
	return List{
		size: func() int { return len(Marshal(*rows)) },
		dropLast: func() {
			*rows = (*rows)[:len(*rows)-1]
			dropped()
		},
	}
}

// Shrink drops rows from whichever of a result's lists is largest, until the result fits b or they are empty.
func Shrink[R any](b Budget, result *R, lists ...List) {
	for After(b, result) < 0 {
		largest := slices.MaxFunc(lists, func(x, y List) int { return x.size() - y.size() })
		if largest.size() == len("[]") {
			return
		}
		largest.dropLast()
	}
}
