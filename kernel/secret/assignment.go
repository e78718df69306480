package secret

import (
	"slices"
	"strings"
)

const (
	maxName     = 64
	minPassword = 6
	minToken    = 8
	maxJudged   = 128 // a longer value is judged by its start
	maxValue    = 512
	maxToken    = 8192
)

// A form is the syntax of an assignment.
type form int

const (
	code     form = iota // a bare value may be a variable, and a string a test's stand-in
	config               // JSON, YAML, TOML or INI: the value is a literal
	env                  // NAME=value or --name=value, as a shell reads it
	argument             // the next argument of a call, which is often no value of that name
)

// An assignment is a value given to a secret-looking name.
type assignment struct {
	name, value string
	role        role
	form        form
	quoted      bool
	program     bool // it is in source code, where a word without quotes is a name
	colon       bool // name: value, which is YAML or a type annotation
	listed      bool // the value is set off by spaces and ends in a comma, as in a struct literal
}

// assignmentAt finds a literal value given to the name whose last word is at i.
func assignmentAt(from *source, i int) span {
	text := from.text
	end := skip(text, i, len("secret_key_base_1"), isName)
	if isName(byteAt(text, end)) {
		return span{}
	}
	start := skipBack(text, i, maxName, isName)
	op, opEnd := connective(text, start, end)
	if op == "" {
		return span{}
	}
	a := assignment{name: text[start:end]}
	if a.role = roleOf(a.name); a.role == harmless {
		return span{}
	}
	a.program = from.program && !inStringOrComment(text, start)
	s, after := a.valueAfter(text, op, opEnd, startsLine(text, start))
	if s.end-s.start < minPassword {
		return span{}
	}
	a.value, a.quoted = ahead(text[:s.end], s.start, maxJudged), after > s.end
	a.colon = op == ":"

	tight := end+len(op) == opEnd && !isBlank(byteAt(text, opEnd))
	a.listed = !tight && among(byteAt(text, after), ",;")
	quotedName := isQuote(byteAt(text, end)) || byteAt(text, end) == '\\'
	ownLine := startsLine(text, start) && endsLine(text, after)
	switch shellName := !some(a.name, isLower) || strings.HasPrefix(a.name, "--"); {
	case op == ",":
		a.form = argument
	case op == "=" && tight && byteAt(text, opEnd) == '`' && strings.Contains(a.value, " "): // a command's output
		return span{}
	case op == "=" && tight && (shellName || among(byteAt(text, start-1), "?&;") && !a.quoted):
		a.form = env
	case op == "=" && namesItself(a.name, a.value):
		return span{}
	case op == ":" && quotedName && a.quoted, (op == ":" || op == "=") && ownLine, op == "value:":
		a.form = config
	}
	if !a.isSecret() || a.role == password && isUserToo(text, s) {
		return span{}
	}
	if !a.quoted && len(a.value) == maxJudged {
		s.end = skip(text, s.end, maxToken, inValue)
	}
	return s
}

// valueAfter returns the value that follows an operator, and the place after it.
func (a assignment) valueAfter(text, op string, opEnd int, startsLine bool) (value span, after int) {
	start := literalStart(text, skip(text, opEnd, 40, isBlank))
	value, after = valueAt(text, start)
	if n := strings.Index(text[value.start:value.end], "</"); n >= 0 && op == ">" {
		return span{value.start, value.start + n}, value.start + n
	}
	if a.role != password || a.program {
		return value, after
	}
	// A random password may hold what ends other values, such as a comma or a quote.
	end := itemEnd(text, max(start, after))
	if lone := loneValueAt(text, start); value.end-value.start < minGenerated && lone.end > after+2 && (startsLine || !among(byteAt(text, end), ",;&")) {
		end = lone.end
	} else if after != value.end || after < start {
		return value, after
	}
	if end > after && end-start <= 32 && isGenerated(text[start:end]) {
		return span{start, end}, end
	}
	return value, after
}

// itemEnd returns where the item of a list that goes on at i ends: at a space or a
// quote, or at a separator that is followed by one of those or by a name, as in ;Database=.
func itemEnd(text string, i int) int {
	end := skip(text, i, maxJudged, isBare)
	for ; i < end; i++ {
		if !among(text[i], `,;&\`) {
			continue
		}
		name := text[i+1 : skip(text, i+1, maxName, func(c byte) bool { return isLetter(c) || c == '_' })]
		next := i + 1 + len(name)
		readable := len(name) >= 3 && wordiness(name) > -2 || len(name) >= 5 && all(name, isLower)
		if i+1 == end || readable && (next == end || among(text[next], "=:,;")) {
			break
		}
	}
	return i
}

// inStringOrComment guesses from the start of its line whether position i of a program lies outside its code.
func inStringOrComment(text string, i int) bool {
	before := text[skipBack(text, i, 200, func(c byte) bool { return c != '\n' }):i]
	return count(strings.TrimRight(before, `"'`), isQuote)%2 == 1 || containsAny(before, "//", "# ", "* ")
}

// isUserToo reports whether a password is the user's name on a line nearby, as for a throwaway database.
func isUserToo(text string, password span) bool {
	const reach = 200
	for line := range strings.Lines(text[max(0, password.start-reach):min(len(text), password.end+reach)]) {
		name, ok := strings.CutSuffix(strings.TrimRight(line, "\"',\r\n"), text[password.start:password.end])
		if name = strings.ToLower(strings.TrimRight(name, `"' :=`)); ok && (strings.HasSuffix(name, "user") || strings.HasSuffix(name, "username")) {
			return !isGenerated(text[password.start:password.end])
		}
	}
	return false
}

// inValue reports whether c continues an assigned value that has no quotes.
func inValue(c byte) bool { return isBare(c) && c != ',' && c != ';' && c != '\\' }

// connective returns what joins the name text[start:end] to a value, and its end.
func connective(text string, start, end int) (string, int) {
	op, opEnd := operator(text, end)
	next := skip(text, max(end, opEnd), 8, isBlank)
	word := skip(text, next, 8, func(c byte) bool { return isLetter(c) || c == '&' })
	if (op == "" || op == ":") && word > next && listed(" str &str string ", text[next:word]) {
		if typed, typedEnd := operator(text, word); typed == "=" { // key: str = "…"
			return ":=", typedEnd
		}
	}
	switch before := text[:start]; {
	case op == ":" && among(byteAt(text, next), "|>") && among(byteAt(text, next+1), "+-\r\n"): // a YAML block
		return op, skip(text, next+1, 80, inGap)
	case op == ":" && isQuote(byteAt(text, end)) && among(byteAt(text, next), "\r\n"): // JSON, wrapped before a long value
		if i := skip(text, next, 80, inGap); byteAt(text, i) == '"' {
			return op, i
		}
	case op != "":
		return op, opEnd
	case byteAt(text, end) == '=' && !isBlank(byteAt(text, end+2)) && // no comparison: the value starts with = or ~
		(startsLine(text, start) || among(byteAt(text, start-1), " ;") && isGenerated(text[end+1:itemEnd(text, end+1)])):
		return "=", end + 1
	case next > end && (strings.HasPrefix(text[start:], "--") || setsName(before)):
		return " ", next
	case byteAt(text, end) == '>' && strings.HasSuffix(before, "<"):
		return ">", end + 1
	case isLabelled(before): // an item of a container's env, or of .NET's settings
		i := skip(text, end, 80, func(c byte) bool { return inGap(c) || isQuote(c) || c == ',' })
		if hasPrefixFold(text[i:], "value") {
			if op, opEnd := operator(text, i+len("value")); op != "" {
				return "value:", opEnd
			}
		}
	case isQuote(byteAt(text, end)) && byteAt(text, end+1) == ',' && byteAt(text, start-2) == '(': // Setenv("API_KEY", "…")
		return ",", end + 2
	default: // getenv("API_KEY") or "…"
		i := skip(text, end, 4, func(c byte) bool { return isQuote(c) || among(c, ")] ") })
		if i > end && listed(" or || ?? ?: ", ahead(text, i, 2)) && isBlank(byteAt(text, i+2)) {
			return ",", i + 2
		}
	}
	return "", 0
}

// inGap reports whether c can lie between a name and a value on the next line, in a diff too.
func inGap(c byte) bool { return isBlank(c) || among(c, "\r\n+-") }

// setsName reports whether text ends in a command that takes a name and a value with nothing between them.
func setsName(text string) bool {
	return slices.ContainsFunc([]string{"ENV ", "#define ", "setx ", "setenv ", "set -x ", "set -gx ", "set -Ux "},
		func(command string) bool { return strings.HasSuffix(text, command) })
}

// isLabelled reports whether text ends in name: or key=, with or without quotes.
func isLabelled(text string) bool {
	tail := strings.ToLower(text[max(0, len(text)-12):])
	label := strings.TrimRight(tail, `"' :=`)
	return strings.ContainsAny(tail[len(label):], ":=") && (strings.HasSuffix(label, "name") || strings.HasSuffix(label, "key"))
}

// literalStart passes what may come before a string's own quote at i: the
// bracket of a list, a prefix such as Python's b, or two of three quotes.
func literalStart(text string, i int) int {
	if among(byteAt(text, i), "[br@N") && among(byteAt(text, i+1), `"'`) {
		i++
	}
	if three := ahead(text, i, 3); three == `"""` || three == "'''" {
		i += 2
	}
	return i
}

// namesItself reports whether value is words that include the last word of name,
// as in the constant codeSecret = "secret-detected".
func namesItself(name, value string) bool {
	words := slices.Collect(pieces(name))
	isLast := func(word string) bool { return strings.EqualFold(word, words[len(words)-1]) }
	return !some(value, isDigit) && isWordy(value) && strings.ContainsAny(value, "-_.") && slices.ContainsFunc(slices.Collect(pieces(value)), isLast)
}

// operator returns the assignment operator after the name that ends at i, and its end.
func operator(text string, i int) (string, int) {
	i = skip(text, i, 3, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' })
	i = skip(text, i, 40, isBlank)
	switch two := ahead(text, i, 2); {
	case two == "==" || two == "::" || two == "=~":
		return "", 0
	case two == ":=" || two == "=>" || two == "?=":
		return ":=", i + 2
	case among(byteAt(text, i), ":="):
		return text[i : i+1], i + 1
	}
	return "", 0
}

// valueAt returns the value at i, without its quotes, and the place after it.
func valueAt(text string, i int) (value span, after int) {
	quote := ""
	if isQuote(byteAt(text, i)) {
		quote = text[i : i+1]
	} else if ahead(text, i, 2) == `\"` { // JSON inside a string
		quote = `\"`
	}
	if quote == "" {
		end := skip(text, i, maxJudged, inValue)
		// In a query string, the next parameter ends the value.
		if n := strings.IndexByte(text[i:end], '&'); n >= 0 && strings.Contains(text[i+n:end], "=") {
			end = i + n
		}
		return span{i, end}, end
	}
	i += len(quote)
	for end := i; end < min(len(text), i+maxToken) && text[end] != '\n'; end++ {
		if strings.HasPrefix(text[end:], quote) {
			return span{i, end}, end + len(quote)
		}
		if text[end] == '\\' {
			end++
		}
	}
	return span{}, 0
}

// startsLine reports whether only indentation, a diff or list mark, a comment
// mark or the front of a dotted name comes before i on its line.
func startsLine(text string, i int) bool {
	i = skipBack(text, i, maxName, func(c byte) bool { return isName(c) || c == '.' })
	i = skipBack(text, i, 80, func(c byte) bool { return isBlank(c) || among(c, "+-#>") })
	return byteAt(text, i-1) == '\n' || text[:i] == "\ufeff"
}

// endsLine reports whether only a comment follows i on its line.
func endsLine(text string, i int) bool {
	return among(byteAt(text, skip(text, i, 80, isBlank)), "\r\n#")
}
