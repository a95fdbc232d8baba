package fill

import (
	"slices"
	"strings"
)

// The ways to write a character by its number.
const (
	fourDigits = `\u%04x`
	inBraces   = `\u{%x}`
	octal      = `\%03o`
)

// The names of places.
const (
	aString    = "a string"
	aRawString = "a string without escapes"
)

var (
	cComments    = [][2]string{{"//", "\n"}, {"/*", "*/"}}
	hashComments = [][2]string{{"#", "\n"}}
	quoteAsChar  = []string{`'"'`, `'\"'`}

	doubleQuoted = quoting{place: aString, open: `"`, close: `"`, escape: '\\', escaped: `"`, numeric: fourDigits}
	singleQuoted = quoting{place: aString, open: `'`, close: `'`, escape: '\\', escaped: `'`, numeric: fourDigits}
	// Ruby's and PHP's single quotes know only \\ and \'.
	barelyEscaped = quoting{place: aString, open: `'`, close: `'`, multiline: true, escape: '\\', escaped: `'`}
	textBlock     = quoting{place: "a text block", open: `"""`, close: `"""`, multiline: true, inertOnly: true}
	slashedRegexp = quoting{place: "a regular expression", open: "/", close: "/", after: "\n(,=:[!&|?;~", escape: '\\', inertOnly: true}
)

var jsonLanguage = language{comments: cComments, strings: []quoting{doubleQuoted, singleQuoted}, bare: &doubleQuoted}

var tomlLanguage = language{comments: hashComments, bare: &doubleQuoted, strings: []quoting{
	{place: aString, open: `"""`, close: `"""`, multiline: true, escape: '\\', escaped: `"`, numeric: fourDigits},
	{place: aRawString, open: `'''`, close: `'''`, multiline: true, refused: `'`},
	{place: aRawString, open: `'`, close: `'`, refused: `'`},
	doubleQuoted,
}}

var hclLanguage = language{
	comments: [][2]string{{"#", "\n"}, {"//", "\n"}, {"/*", "*/"}},
	heredocs: []string{"<<-", "<<"},
	strings: []quoting{{
		place: aString, open: `"`, close: `"`, code: "${", escape: '\\', escaped: `"`, numeric: fourDigits,
		replaced: []string{"{", `\u007b`}, // so that no ${ or %{ comes about
		alsoRead: []string{"$${", "%%{"},
	}},
}

var sqlLanguage = language{comments: [][2]string{{"--", "\n"}, {"/*", "*/"}}, strings: []quoting{
	// MySQL reads a backslash as an escape, and others do not.
	{place: "an SQL string", open: `'`, close: `'`, multiline: true, doubled: `'`, refused: `\`},
	{place: "an SQL name", open: `"`, close: `"`, doubled: `"`, refused: `\`},
}}

var javascriptLanguage = language{comments: cComments, strings: []quoting{
	doubleQuoted, singleQuoted, slashedRegexp,
	{place: aRawString, open: "raw`", close: "`", multiline: true, code: "${", refused: "`\\${"},
	{place: aString, open: "`", close: "`", multiline: true, code: "${", escape: '\\', escaped: "`${", numeric: fourDigits},
}}

// scanJSX takes a string right after = for an attribute, which has entities in place of escapes. It may be neither.
func scanJSX(d *document) {
	l := javascriptLanguage
	l.strings = slices.Concat(l.strings, []quoting{
		{place: "a JSX attribute", open: `="`, close: `"`, refused: `"\&`},
		{place: "a JSX attribute", open: `='`, close: `'`, refused: `'\&`},
	})
	l.scan(d)
}

func scanPython(d *document) {
	l := language{comments: hashComments}
	for _, prefix := range []string{"", "u", "b", "f", "t", "r", "rb", "br", "rf", "fr"} {
		for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
			q := quoting{
				place: aString, open: prefix + quote, close: quote, multiline: len(quote) > 1,
				escape: '\\', escaped: quote[:1], numeric: fourDigits,
			}
			if strings.Contains(prefix, "b") {
				q.numeric, q.bytewise = octal, true
			}
			if strings.ContainsAny(prefix, "ft") {
				q.code, q.doubled = "{", "{}"
			}
			if strings.Contains(prefix, "r") {
				q.place, q.refused, q.numeric, q.bytewise = aRawString, quote[:1]+`\`, "", false
			}
			l.strings = append(l.strings, q)
		}
	}
	l.scan(d)
}

var goLanguage = language{comments: cComments, strings: []quoting{
	doubleQuoted, singleQuoted,
	{place: aRawString, open: "`", close: "`", multiline: true, refused: "`"},
}}

var cLanguage = language{comments: cComments, skipped: quoteAsChar, strings: []quoting{
	{place: aRawString, open: `R"(`, close: `)"`, multiline: true, refused: `"`},
	{place: aRawString, open: `R"`, close: `"`, multiline: true, inertOnly: true},
	// Two question marks would start a trigraph.
	{place: aString, open: `"`, close: `"`, escape: '\\', escaped: `"?`, numeric: octal, bytewise: true},
}}

var csharpLanguage = language{comments: cComments, skipped: quoteAsChar, strings: []quoting{
	textBlock, doubleQuoted,
	{place: "a text block", open: `$"""`, close: `"""`, multiline: true, inertOnly: true},
	{place: aString, open: `@"`, close: `"`, multiline: true, doubled: `"`},
	{place: aString, open: `$@"`, close: `"`, multiline: true, code: "{", doubled: `"{}`},
	{place: aString, open: `@$"`, close: `"`, multiline: true, code: "{", doubled: `"{}`},
	{place: aString, open: `$"`, close: `"`, code: "{", escape: '\\', escaped: `"`, doubled: "{}", numeric: fourDigits},
}}

var javaLanguage = language{comments: cComments, strings: []quoting{textBlock, doubleQuoted, singleQuoted}}

// kotlinLanguage is also Groovy.
var kotlinLanguage = language{comments: cComments, strings: []quoting{
	textBlock,
	{place: "a text block", open: `'''`, close: `'''`, multiline: true, inertOnly: true},
	{place: aString, open: `"`, close: `"`, code: "${", variables: true, escape: '\\', escaped: `"$`, numeric: fourDigits},
	singleQuoted,
}}

var rustLanguage = language{comments: cComments, skipped: quoteAsChar, strings: []quoting{
	{place: aRawString, open: `r##"`, close: `"##`, multiline: true, refused: `"`},
	{place: aRawString, open: `r#"`, close: `"#`, multiline: true, refused: `"`},
	{place: aRawString, open: `br#"`, close: `"#`, multiline: true, inertOnly: true},
	{place: aRawString, open: `br"`, close: `"`, multiline: true, inertOnly: true},
	{place: aRawString, open: `r"`, close: `"`, multiline: true, refused: `"`},
	{place: aString, open: `b"`, close: `"`, multiline: true, escape: '\\', escaped: `"`, numeric: `\x%02x`, bytewise: true},
	{place: aString, open: `"`, close: `"`, multiline: true, escape: '\\', escaped: `"`, numeric: inBraces},
}}

var rubyLanguage = language{comments: hashComments, heredocs: []string{"<<~", "<<-", "<<"}, strings: []quoting{
	barelyEscaped, slashedRegexp,
	{place: aString, open: `"`, close: `"`, multiline: true, code: "#{", escape: '\\', escaped: `"#{$@`, numeric: inBraces},
}}

var phpLanguage = language{
	comments: [][2]string{{"#", "\n"}, {"//", "\n"}, {"/*", "*/"}, {"?>", "<?"}},
	heredocs: []string{"<<<"},
	strings: []quoting{
		barelyEscaped,
		{
			place: aString, open: `"`, close: `"`, multiline: true, code: "{$", variables: true,
			escape: '\\', escaped: `"$`, numeric: inBraces,
		},
	},
}

var powershellLanguage = language{comments: [][2]string{{"<#", "#>"}, {"#", "\n"}}, skipped: []string{"`'", "`\""}, strings: []quoting{
	{place: aRawString, open: "@'", close: "\n'@", multiline: true, refused: "'‘’‚‛"},
	{
		place: aString, open: `@"`, close: "\n\"@", multiline: true, code: "$(", variables: true,
		escape: '`', escaped: `"$“”„`, numeric: "`u{%x}",
	},
	{place: aString, open: "'", close: "'", multiline: true, doubled: "'‘’‚‛"},
	{
		place: aString, open: `"`, close: `"`, multiline: true, code: "$(", variables: true,
		escape: '`', escaped: `"$“”„`, numeric: "`u{%x}",
	},
}}
