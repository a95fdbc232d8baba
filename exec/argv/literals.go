package argv

import (
	"regexp"
	"strings"
	"sync"
)

// alteration reports whether a program would change a value that follows this much of its code.
// The rules know each language's usual ways to write a string. They are no parsers.
type alteration func(before, value string) bool

// openString returns the quote of the string in which code ends, or "", and the code before that quote.
func openString(code string) (quote, lead string) {
	for i := 0; i < len(code); i++ {
		switch {
		case code[i] == '\\':
			i++
		case quote == "" && strings.ContainsRune("'\"`", rune(code[i])):
			quote, lead = code[i:i+1], code[:i]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(code[i:], triple) {
				quote = triple
			}
			i += len(quote) - 1
		case quote != "" && strings.HasPrefix(code[i:], quote):
			i += len(quote) - 1
			quote = ""
		}
	}
	return quote, lead
}

// stringRule makes an alteration of a rule for a value inside a string. Outside one, a value such as JSON is meant as code.
func stringRule(alters func(quote, lead, value string) bool) alteration {
	return func(before, value string) bool {
		if !strings.ContainsAny(value, "'\"`\\${}#@") {
			return false // as for most tokens, of which a script may have thousands
		}
		quote, lead := openString(before)
		return quote != "" && (strings.Contains(value, quote) || alters(quote, lead, value))
	}
}

var (
	inString = stringRule(func(_, _, value string) bool { return strings.Contains(value, `\`) })

	inJavaScript = stringRule(func(quote, _, value string) bool {
		return strings.Contains(value, `\`) || quote == "`" && strings.Contains(value, "${")
	})

	// r'…' keeps backslashes, and f'…' fills in braces.
	inPython = stringRule(func(_, lead, value string) bool {
		return strings.Contains(value, `\`) && !matches(`(?i)\b(r[bf]?|[bf]r)$`, lead) ||
			strings.ContainsAny(value, "{}") && matches(`(?i)\b(fr?|rf)$`, lead)
	})

	inRuby       = interpolating(`#[{$@]`)
	inPHP        = interpolating(`\$`)
	inPerlString = interpolating(`[$@]`)
)

// interpolating is for a language that fills in what sigil starts, and takes escapes, in all but single quotes.
func interpolating(sigil string) alteration {
	return stringRule(func(quote, _, value string) bool {
		if quote == "'" {
			return strings.Contains(value, `\\`) || strings.HasSuffix(value, `\`)
		}
		return strings.Contains(value, `\`) || matches(sigil, value)
	})
}

// inPerl knows the strings that have no quotes. In s/K/pw='VALUE'/ the single quotes are only text.
func inPerl(before, value string) bool {
	switch {
	case !strings.ContainsAny(value, `\$@`):
		return inPerlString(before, value)
	case matches(`\bq[^\w\s]$`, before):
		return strings.Contains(value, `\\`)
	case matches(`(^|[\s;({~])(s|m|qq|qr)[^\w\s]`, before):
		return true
	}
	quote, _ := openString(before)
	return quote == "" || inPerlString(before, value)
}

const (
	awkStringStart = `"(?:[^"\\]|\\.)*`
	awkExpression  = `(?:` + awkStringStart + `"|/(?:[^/\\]|\\.)*/|[^"/,;)])*`
	// awkReplacement matches a call of sub, gsub or gensub up to some place in its second argument.
	awkReplacement = `sub *\(` + awkExpression + `,` + awkExpression
)

// inAwk knows that an & in a replacement stands for what was matched.
func inAwk(before, value string) bool {
	return inString(before, value) || strings.Contains(value, "&") && matches(awkReplacement+awkStringStart+`$`, before)
}

// isAwkReplacement reports whether a program has a variable in a replacement, and does not escape the & in anything.
func isAwkReplacement(program, variable string) bool {
	return matches(awkReplacement+`\b`+regexp.QuoteMeta(variable)+`\b`, program) && !matches(`sub *\( *[/"][^/",]*&`, program)
}

// inSed knows the same of an s command's replacement.
func inSed(before, value string) bool {
	return strings.ContainsAny(value, "\\\n") || strings.Contains(value, "&") && matches(openSedReplacement(), before)
}

// openSedReplacement matches a script that ends inside the replacement of an s command, with any of the usual delimiters.
var openSedReplacement = sync.OnceValue(func() string {
	var commands []string
	for _, delimiter := range "/|#,@:!~%;+=^_?" {
		commands = append(commands, strings.ReplaceAll(`sD(?:[^D\\]|\\.)*D(?:[^D\\]|\\.)*`, "D", regexp.QuoteMeta(string(delimiter))))
	}
	return `(?:^|[^a-zA-Z])(?:` + strings.Join(commands, "|") + `)$`
})
