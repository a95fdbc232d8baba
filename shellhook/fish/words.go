package fish

import (
	"fmt"
	"strings"

	"pentect/bindings"
	"pentect/exec/argv"
	"pentect/shellhook"
)

const (
	unknown      = string(argv.Unknown)
	continuation = "\\\n"
)

// A word is one token that is no operator.
type word struct {
	// before is the space in front of it and, for a redirect's target, the operator.
	before   string
	isTarget bool
	parts    []part
	// text is what it expands to, with unknown in the place of each expansion.
	text    string
	hasGlob bool
	// variables are those that it expands, and pointers those that hold another's name, as in $$name.
	variables, pointers []string
}

// A part is a piece of a word: source text, or a reference.
type part struct {
	source, text string
	ref          bindings.Ref
	kind         partKind
	// quote is the quote character that is open around it, or 0.
	quote byte
}

type partKind uint8

const (
	verbatim partKind = iota
	handle
	binding
)

func (w *word) add(source, text string) {
	w.parts = append(w.parts, part{source: source, text: text})
}

func (w word) expansion() string {
	var out strings.Builder
	for _, p := range w.parts {
		out.WriteString(p.text)
	}
	return out.String()
}

func (w word) refs() (refs []bindings.Ref) {
	for _, p := range w.parts {
		if p.kind != verbatim {
			refs = append(refs, p.ref)
		}
	}
	return refs
}

// isAssignment reports whether the word is NAME=value.
func (w word) isAssignment() bool {
	if len(w.parts) == 0 {
		return false
	}
	name, _, found := strings.Cut(w.parts[0].source, "=")
	return found && name != "" && strings.TrimFunc(name, shellhook.InName) == ""
}

// special are the characters that do not always stand for themselves.
const special = " \t\r\n;|&<>()[]{}'\"\\$*?~"

// word reads a word. Space and operators do not end it within braces or an index.
func (r *rewriter) word() (w word) {
	var quote byte
	braces, brackets := 0, 0
	for start := r.at; r.at < len(r.src); {
		c := r.src[r.at]
		if h, size := handleAt(r.src[r.at:]); size > 0 {
			w.parts = append(w.parts, part{r.take(size), unknown, h.Referent(), handle, quote})
			continue
		}
		switch {
		case c == '\\':
			r.escape(&w, quote)
		case c == quote:
			quote = 0
			w.add(r.take(1), "")
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
			w.add(r.take(1), "")
		case quote == 0 && c == '(', quote != '\'' && r.sees("$("):
			r.substitution(&w)
		case quote != '\'' && c == '$':
			r.variable(&w, quote)
		case quote != 0 || strings.IndexByte(special, c) < 0:
			size := strings.IndexAny(r.src[r.at+1:], special) + 1
			if size == 0 {
				size = len(r.src) - r.at
			}
			literal := r.take(size)
			w.add(literal, literal)
		case c == ')', braces+brackets == 0 && r.endsWord():
			return w
		default:
			text, escape := string(c), ""
			switch {
			case c == '{':
				braces, text = braces+1, unknown
			case c == '}' && braces > 0:
				braces--
			case c == '[' && r.at > start:
				brackets++
			case c == ']' && brackets > 0:
				brackets--
			case c == '[' || c == ']':
				escape = `\` // within a substitution, fish would look for its partner
			case c == '*' || c == '?':
				w.hasGlob, text = true, unknown
			case c == '~' && r.at == start:
				text = unknown
			}
			w.add(escape+r.take(1), text)
		}
	}
	if quote != 0 || braces+brackets > 0 {
		r.fail(errIncomplete)
	}
	return w
}

// endsWord reports whether an operator or a space comes next. The ampersand in a&b is part of the word.
func (r *rewriter) endsWord() bool {
	const enders = " \t\r\n;|&<>)"
	c := r.src[r.at]
	if c == '&' && r.at+1 < len(r.src) {
		c = r.src[r.at+1]
	}
	return strings.IndexByte(enders, c) >= 0 || (c == '}' && r.innermost() == "{")
}

func handleAt(text string) (bindings.Handle, int) {
	if !strings.HasPrefix(text, "<<") {
		return bindings.Handle{}, 0
	}
	return bindings.HandleAt([]byte(text[:min(len(text), bindings.MaxHandleLen)]))
}

func (r *rewriter) escape(w *word, quote byte) {
	switch {
	case quote == 0 && r.at+1 == len(r.src), quote == 0 && r.src[r.at:] == continuation:
		r.fail(errIncomplete)
	case quote != '\'' && r.sees(continuation):
		w.add(r.take(2), "")
	case quote == 0 && shellhook.InName(rune(r.src[r.at+1])):
		w.add(r.take(2), unknown)
	case quote == 0, r.sees(`\\`), r.sees(`\` + string(quote)), quote == '"' && r.sees(`\$`):
		escaped := r.take(2)
		w.add(escaped, escaped[1:])
	default:
		w.add(`\\`, r.take(1)) // doubled, since a handle behind it turns into other text
	}
}

func (r *rewriter) substitution(w *word) {
	opening := r.take(strings.IndexByte(r.src[r.at:], '(') + 1)
	r.open("(")
	inner := r.list()
	r.close("(")
	w.add(opening+inner+r.take(1), unknown)
}

func (r *rewriter) variable(w *word, quote byte) {
	rest := strings.TrimLeft(r.src[r.at:], "$")
	dollars := len(r.src) - r.at - len(rest)
	name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, shellhook.InName))]
	if name == "" {
		w.add(r.take(1), unknown)
		return
	}
	p := part{source: r.take(dollars + len(name)), text: unknown, quote: quote}
	if ref, ok := bindings.ParseVariable(name); ok {
		p.ref, p.kind = ref, binding
	}
	if dollars > 1 {
		w.pointers = append(w.pointers, name)
	}
	w.parts, w.variables = append(w.parts, p), append(w.variables, name)
}

// A reading says what a word's references stand for.
type reading uint8

const (
	asValue reading = iota
	// asCode is for text that a shell will read, and that is rewritten then. Its handles stay.
	asCode
	// asReference is for Pentect's own arguments.
	asReference
)

// source returns the word's text with its references in the form that the reading needs.
func (w word) source(how reading) string {
	var out strings.Builder
	for _, p := range w.parts {
		quote := strings.Trim(string(p.quote), "\x00")
		switch {
		case p.kind == handle && how == asValue:
			out.WriteString(quote + `"$` + p.ref.Binding() + `"` + quote)
		case p.kind == handle && p.quote == 0:
			out.WriteString(quoted(p.source))
		case p.kind == binding && how == asReference && p.ref.IsNamed():
			out.WriteString(quote + quoted("${"+p.ref.Binding()+"}") + quote)
		case p.kind == binding && how == asReference:
			out.WriteString(quote + quoted(p.ref.String()) + quote)
		default:
			out.WriteString(p.source)
		}
	}
	return out.String()
}

// quoted makes s one word in printable ASCII. Nothing stands between the escapes of one character, or fish would not join them.
func quoted(s string) string {
	var out strings.Builder
	out.WriteByte('\'')
	isOpen := true
	for _, c := range []byte(s) {
		if isPrintable := ' ' <= c && c <= '~'; isPrintable != isOpen {
			out.WriteByte('\'')
			isOpen = isPrintable
		}
		switch {
		case !isOpen:
			fmt.Fprintf(&out, `\X%02x`, c)
		case c == '\'' || c == '\\':
			out.Write([]byte{'\\', c})
		default:
			out.WriteByte(c)
		}
	}
	if isOpen {
		out.WriteByte('\'')
	}
	return out.String()
}
